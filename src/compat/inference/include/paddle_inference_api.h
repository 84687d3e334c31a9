// Paddle Inference's C++ API, on Sampan. C++11. Errors are thrown as std::runtime_error. Settings that only
// tune Paddle's passes, logs or oneDNN are taken and have no effect; asking for another device throws.
#pragma once

#include <cassert>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <type_traits>
#include <unordered_set>
#include <utility>
#include <vector>

#if defined(__GNUC__) && !defined(_WIN32)
#define PD_INFER_DECL __attribute__((visibility("default")))
#else
#define PD_INFER_DECL
#endif

namespace sampan {
namespace compat {
class Slot;
struct Session;
}  // namespace compat
}  // namespace sampan

namespace paddle_infer {

enum DataType { FLOAT32, INT64, INT32, UINT8, INT8, FLOAT16, BOOL, FLOAT64, BFLOAT16 };
enum class PlaceType { kUNK = -1, kCPU, kGPU, kXPU, kIPU, kCUSTOM };
enum class DataLayout { kUNK = -1, kAny, kNHWC, kNCHW };
enum class PrecisionType { kFloat32, kInt8, kHalf, kBf16 };

/// Sampan has no list of passes to edit.
struct PassStrategy {
  void DeletePass(const std::string&) {}
  void AppendPass(const std::string&) {}
  void ClearPasses() {}
  void TurnOnDebug() {}
  std::vector<std::string> AllPasses() const { return {}; }
};

class PD_INFER_DECL Config {
 public:
  using Precision = PrecisionType;

  Config() = default;
  explicit Config(const std::string& folder) { SetModel(folder); }
  /// Or a folder, and the name that its two files have in common.
  Config(const std::string& graph_file, const std::string& weights_file) {
    SetModel(graph_file, weights_file);
  }

  void SetModel(const std::string& folder) {
    SetModel("", "");
    folder_ = folder;
  }
  void SetModel(const std::string& graph_file, const std::string& weights_file) {
    graph_ = graph_file;
    weights_ = weights_file;
    is_in_memory_ = false;
  }
  void SetProgFile(const std::string& file) { graph_ = file; }
  void SetParamsFile(const std::string& file) { weights_ = file; }
  void SetModelBuffer(const char* graph, size_t graph_size, const char* weights, size_t weights_size) {
    graph_.assign(graph, graph + graph_size);
    weights_.assign(weights, weights + weights_size);
    is_in_memory_ = true;
  }
  const std::string& model_dir() const { return folder_; }
  /// With a model in memory, these two are its bytes.
  const std::string& prog_file() const { return graph_; }
  const std::string& params_file() const { return weights_; }
  bool model_from_memory() const { return is_in_memory_; }

  void SetCpuMathLibraryNumThreads(int threads) { threads_ = threads; }
  int cpu_math_library_num_threads() const { return threads_; }
  /// Computes in bfloat16 where the CPU can.
  void EnableMkldnnBfloat16() { is_bfloat16_ = true; }
  void EnableOnednnBfloat16() { is_bfloat16_ = true; }
  bool mkldnn_bfloat16_enabled() const { return is_bfloat16_; }
  std::string Summary() const;

  void EnableMKLDNN() { is_onednn_ = true; }
  void EnableONEDNN() { is_onednn_ = true; }
  void DisableMKLDNN() { is_onednn_ = false; }
  void DisableONEDNN() { is_onednn_ = false; }
  bool mkldnn_enabled() const { return is_onednn_; }
  bool onednn_enabled() const { return is_onednn_; }
  void SwitchIrOptim(int is_on = 1) { is_ir_optim_ = is_on != 0; }
  bool ir_optim() const { return is_ir_optim_; }
  void EnableMemoryOptim(bool is_on = true) { is_memory_optim_ = is_on; }
  bool enable_memory_optim() const { return is_memory_optim_; }
  /// A quantized model runs in int8 without these.
  void EnableMkldnnInt8(const std::unordered_set<std::string>& = {}) {}
  void EnableOnednnInt8(const std::unordered_set<std::string>& = {}) {}
  void SetMkldnnCacheCapacity(int) {}
  void SetOnednnCacheCapacity(int) {}
  void SetMKLDNNOp(const std::unordered_set<std::string>&) {}
  void SetONEDNNOp(const std::unordered_set<std::string>&) {}
  void SetBfloat16Op(const std::unordered_set<std::string>&) {}
  void DisableMkldnnFcPasses() {}
  void SwitchUseFeedFetchOps(int = 1) {}
  void SwitchSpecifyInputNames(bool = true) {}
  void SwitchIrDebug(int = 1, const std::vector<std::string>& = {}) {}
  void EnableNewIR(bool = true) {}
  void EnableNewExecutor(bool = true) {}
  void SetOptimizationLevel(int) {}
  void SetOptimCacheDir(const std::string&) {}
  void EnableSaveOptimModel(bool) {}
  void UseOptimizedModel(bool = true) {}
  void CollectShapeRangeInfo(const std::string&) {}
  void EnableONNXRuntime() {}
  void DisableONNXRuntime() {}
  void EnableORTOptimization() {}
  void EnableProfile() {}
  void DisableGlogInfo() {}
  void DeletePass(const std::string&) {}
  PassStrategy* pass_builder() const { return &passes_; }

  void DisableGpu() {}
  bool use_gpu() const { return false; }
  bool use_xpu() const { return false; }
  bool tensorrt_engine_enabled() const { return false; }
  int gpu_device_id() const { return 0; }
  void EnableUseGpu(uint64_t /*megabytes*/, int /*device*/ = 0, Precision = Precision::kFloat32) {
    refuse("a GPU");
  }
  void EnableCUDNN() { refuse("cuDNN"); }
  void EnableGpuMultiStream() { refuse("a GPU"); }
  void SetExecStream(void*) { refuse("a GPU"); }
  void EnableCustomDevice(const std::string& type, int = 0, Precision = Precision::kFloat32) { refuse(type); }
  template <class... Settings>
  void EnableXpu(const Settings&...) {
    refuse("an XPU");
  }
  template <class... Settings>
  void EnableTensorRtEngine(const Settings&...) {
    refuse("TensorRT");
  }
  using Shapes = std::map<std::string, std::vector<int>>;
  void SetTRTDynamicShapeInfo(const Shapes&, const Shapes&, const Shapes&, bool = false) {
    refuse("TensorRT");
  }
  void EnableTunedTensorRtDynamicShape(const std::string& = "", bool = true) { refuse("TensorRT"); }
  void EnableTensorRTMemoryOptim(bool = true, int = 0) { refuse("TensorRT"); }
  void Exp_DisableTensorRtOPs(const std::vector<std::string>&) { refuse("TensorRT"); }

 private:
  [[noreturn]] static void refuse(const std::string& device);

  std::string folder_, graph_, weights_;
  int threads_ = 1;
  bool is_in_memory_ = false, is_bfloat16_ = false, is_onednn_ = false, is_ir_optim_ = true,
       is_memory_optim_ = false;
  mutable PassStrategy passes_;
};

/// One of a predictor's inputs or outputs. It may be taken before the first run, and outlive the predictor.
class PD_INFER_DECL Tensor {
 public:
  explicit Tensor(std::shared_ptr<sampan::compat::Slot> slot) : slot_(std::move(slot)) {}

  const std::string& name() const;
  void Reshape(const std::vector<int>& shape);
  std::vector<int> shape() const;
  DataType type() const;
  PlaceType place() const { return PlaceType::kCPU; }
  void SetLoD(const std::vector<std::vector<size_t>>& lod);
  std::vector<std::vector<size_t>> lod() const;

  template <class T>
  void CopyFromCpu(const T* data) {
    copy_from(type_of<T>(), data);
  }
  template <class T>
  void CopyToCpu(T* data) const {
    copy_to(type_of<T>(), data);
  }
  /// The pointers stay good from run to run, unless the tensor grows.
  template <class T>
  T* mutable_data(PlaceType place) {
    return static_cast<T*>(writable(type_of<T>(), place));
  }
  template <class T>
  T* data(PlaceType* place, int* count) const {
    return static_cast<T*>(readable(type_of<T>(), place, count));
  }
  /// Runs read, or write, the caller's memory, which must last that long.
  template <class T>
  void ShareExternalData(const T* data, const std::vector<int>& shape, PlaceType place,
                         DataLayout = DataLayout::kNCHW) {
    share(type_of<T>(), const_cast<T*>(data), shape, place);
  }

  // The names of version 1.
  template <class T>
  void copy_from_cpu(const T* data) {
    CopyFromCpu(data);
  }
  template <class T>
  void copy_to_cpu(T* data) const {
    CopyToCpu(data);
  }

 private:
  template <class Element, class T = typename std::remove_cv<Element>::type>
  static constexpr DataType type_of() {
    static_assert(
        std::is_arithmetic<T>::value && sizeof(T) != 2 && (std::is_signed<T>::value || sizeof(T) == 1),
        "a tensor cannot hold elements of this type");
    return std::is_floating_point<T>::value ? (sizeof(T) == 4 ? FLOAT32 : FLOAT64)
           : std::is_same<T, bool>::value   ? BOOL
           : sizeof(T) == 1                 ? (std::is_signed<T>::value ? INT8 : UINT8)
           : sizeof(T) == 4                 ? INT32
                                            : INT64;
  }
  void copy_from(DataType type, const void* data);
  void copy_to(DataType type, void* data) const;
  void* writable(DataType type, PlaceType place);
  void* readable(DataType type, PlaceType* place, int* count) const;
  void share(DataType type, void* data, const std::vector<int>& shape, PlaceType place);

  std::shared_ptr<sampan::compat::Slot> slot_;
};

/// For one thread at a time.
class PD_INFER_DECL Predictor {
 public:
  explicit Predictor(const Config& config);

  std::vector<std::string> GetInputNames() const;
  std::vector<std::string> GetOutputNames() const;
  std::unique_ptr<Tensor> GetInputHandle(const std::string& name);
  std::unique_ptr<Tensor> GetOutputHandle(const std::string& name);
  /// As the model declares them, with -1 for a size that each run chooses.
  std::map<std::string, std::vector<int64_t>> GetInputTensorShape() const;
  std::map<std::string, std::vector<int64_t>> GetOutputTensorShape() const;
  std::map<std::string, DataType> GetInputTypes() const;
  std::map<std::string, DataType> GetOutputTypes() const;

  /// Returns true, or throws.
  bool Run();

  /// Shares the weights and the threads, and has inputs and outputs of its own.
  std::unique_ptr<Predictor> Clone(void* stream = nullptr) const;
  void ClearIntermediateTensor() {}
  /// Frees the scratch memory that is kept between runs. Returns 0: the bytes are not counted.
  uint64_t TryShrinkMemory();

  // The names of version 1.
  std::unique_ptr<Tensor> GetInputTensor(const std::string& name) { return GetInputHandle(name); }
  std::unique_ptr<Tensor> GetOutputTensor(const std::string& name) { return GetOutputHandle(name); }
  bool ZeroCopyRun() { return Run(); }

 private:
  explicit Predictor(std::shared_ptr<sampan::compat::Session> session) : session_(std::move(session)) {}

  std::shared_ptr<sampan::compat::Session> session_;
};

inline std::shared_ptr<Predictor> CreatePredictor(const Config& config) {
  return std::make_shared<Predictor>(config);
}

PD_INFER_DECL int GetNumBytesOfDataType(DataType type);
PD_INFER_DECL std::string GetVersion();

namespace services {

/// A predictor and its clones, one for each thread.
class PD_INFER_DECL PredictorPool {
 public:
  explicit PredictorPool(const Config& config, size_t size = 1);

  Predictor* Retrieve(size_t index);
  Predictor* Retrive(size_t index) { return Retrieve(index); }

 private:
  std::vector<std::unique_ptr<Predictor>> predictors_;
};

}  // namespace services

/// Version 1's.
template <class AnyConfig>
std::unique_ptr<Predictor> CreatePaddlePredictor(const AnyConfig& config) {
  return std::unique_ptr<Predictor>(new Predictor(config));
}

}  // namespace paddle_infer

// The names of version 1.
namespace paddle {

using AnalysisConfig = paddle_infer::Config;
using PaddlePredictor = paddle_infer::Predictor;
using ZeroCopyTensor = paddle_infer::Tensor;
using PaddleDType = paddle_infer::DataType;
using PaddlePlace = paddle_infer::PlaceType;
using paddle_infer::CreatePaddlePredictor;  // NOLINT(misc-unused-using-decls)

}  // namespace paddle
