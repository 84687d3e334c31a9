// Loading and running a model. Later versions add members only at the ends of these structs, so code that
// initializes them by name or in order keeps compiling.
#pragma once

#include <sampan/tensor.h>

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace sampan {

class DeviceCache;
class Engine;

/// How a model is loaded.
struct Options {
  /// 0 takes the cores that affinity and cgroup limits allow.
  int threads = 0;
  /// The most bytes that weights, scratch space and a run's outputs may take together; 0 is no limit. The
  /// graph, the plans for recent input shapes and a device's own memory are not counted.
  size_t memory_limit = 0;
  /// "fp32", "bf16" or "fp16", for convolutions and linear layers; the rest stays in float32. A CPU that
  /// lacks the arithmetic uses "fp32", which `Model::precision` then says.
  std::string precision = "fp32";
  /// The newest instruction set to use, such as "avx2"; empty takes the best that the CPU has.
  std::string isa{};
  /// A plug-in's name or path, or several in order of preference, with commas between. The CPU runs the rest.
  std::string device = "cpu";
  /// False runs the graph op by op as the file has it, which is slow but helps to find a fault.
  bool optimize = true;
  /// Supplies the memory that `memory_limit` counts. Null is the system's.
  std::shared_ptr<Allocator> allocator{};
  /// The cores that the threads are bound to: "all", "big" or "little".
  std::string cores = "all";

  /// Settings for the devices. With several devices, a name is written "device.name".
  std::map<std::string, std::string> device_options{};
  /// Ops that stay on the CPU, each by its type, such as "softmax" or "conv2d", or by a tensor that it makes.
  /// A name that matches no op is an InputError.
  std::vector<std::string> cpu_ops{};
  /// False makes it an error that no device takes an op, unless `cpu_ops` names it.
  bool cpu_fallback = true;
  /// A folder in which devices keep what they compile.
  std::filesystem::path cache_dir{};
  /// The same in memory; see <sampan/device_cache.h>.
  std::shared_ptr<DeviceCache> cache{};
};

/// One of a model's inputs or outputs.
struct TensorInfo {
  std::string name;
  DType dtype = DType::f32;
  /// A size that each run chooses is `Shape::dynamic`.
  Shape shape;
};

/// Where one op runs.
struct PlacedOp {
  /// Its type, such as "conv".
  std::string op;
  /// Its place in the model's file, such as `op 41 (conv2d "stage2.tmp_0")`.
  std::string origin;
  std::string device;
  /// The devices' subgraphs count from 1. On the CPU it is 0.
  int subgraph = 0;
  /// Why it is not on a device that stands earlier in the list.
  std::string reason{};
};

/// For each level of an old sequence model's input, where its sequences start, and then the end.
using Lod = std::vector<std::vector<int64_t>>;

/// The tensor for one of `Model::inputs`. It may be strided, and is only read.
struct Input {
  std::string name;
  Tensor tensor;
  Lod lod{};
};

/// How one run goes.
struct RunOptions {
  /// Asked between ops, on the calling thread. Once it returns true, the run throws Interrupted.
  std::function<bool()> should_stop{};
};

/// A loaded model. Copies share it, and any number of threads may run it at once.
class SAMPAN_API Model {
 public:
  /// Loads a model's folder, a graph file with its weights beside it, or a .nb or .sampan file.
  static Model load(const std::filesystem::path& path, const Options& options = {});
  /// Loads the bytes of such a file and, if it does not hold them, of its combined weights. Neither is needed
  /// afterwards.
  static Model load(std::span<const std::byte> graph, std::span<const std::byte> weights = {},
                    const Options& options = {});

  const std::vector<TensorInfo>& inputs() const;
  const std::vector<TensorInfo>& outputs() const;

  /// Returns dense tensors, in the order of `outputs()`, that share memory with nothing else.
  std::vector<Tensor> run(const std::vector<Input>& inputs, const RunOptions& options = {}) const;

  /// The instruction set of the kernels in use.
  std::string isa() const;
  /// The CPU's arithmetic for convolutions and linear layers: the one that was asked for, or "fp32".
  std::string precision() const;
  /// The most threads that one run uses.
  int threads() const;
  /// For each device, the number of ops that run on it.
  std::map<std::string, int> placement() const;
  /// The same op by op, with the reasons.
  std::vector<PlacedOp> placed_ops() const;

  /// Frees the scratch memory, the plans and the devices' programs that are kept between runs.
  void release_scratch() const;

 private:
  friend class Engine;
  explicit Model(std::shared_ptr<const Engine> engine) : engine_(std::move(engine)) {}

  std::shared_ptr<const Engine> engine_;
};

}  // namespace sampan
