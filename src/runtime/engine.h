#pragma once

#include <sampan/model.h>

#include "graph/network.h"

namespace sampan {

/// One node's part in a run.
struct Executed {
  const Graph& graph;
  const Node& node;
  /// Valid during the callback only.
  std::span<const Tensor* const> outputs;
  /// Seconds since the run began, and the seconds that the node took.
  double start = 0, seconds = 0;
  double flops = 0;
  /// If layers ran together in bands of rows, all their nodes, by index. The figures are then for all of
  /// them.
  std::span<const int> band{};
};

/// Called after each node that does work, those of inner blocks included.
using Observer = std::function<void(const Executed&)>;

/// The number of threads that `options` ask for.
int threads_for(const Options& options);

/// What stands behind a Model, with the extra handles that the tools and the pipelines need.
class Engine {
 public:
  Engine(Network network, const Options& options);
  ~Engine();

  static const Engine& of(const Model& model) { return *model.engine_; }
  /// A Model for a network that was built, or read and then changed.
  static Model make_model(Network network, const Options& options);
  /// The same for a stage of a pipeline. Stages share their options, so `cpu_ops` may name a type of op that
  /// this one lacks.
  static Model make_stage(Network network, const Options& options);

  const std::vector<TensorInfo>& inputs() const { return inputs_; }
  const std::vector<TensorInfo>& outputs() const { return outputs_; }
  /// How many levels of sequence offsets an input takes.
  int lod_levels(size_t input) const;
  /// The graph that runs: after the passes, if they were asked for.
  const Graph& graph() const;
  std::vector<PlacedOp> placed_ops() const;
  /// Each device's name, and what it says of itself.
  std::vector<std::pair<std::string, std::string>> devices() const;
  std::string isa() const;
  DType precision() const;
  int threads() const;

  /// With `alone`, the run keeps to the calling thread: for a caller that has spread its own work over
  /// `pool()`.
  std::vector<Tensor> run(const std::vector<Input>& inputs, const RunOptions& options = {},
                          const Observer& observer = nullptr, bool alone = false) const;
  ThreadPool& pool() const;

  /// The bytes held now, for weights and scratch space.
  size_t memory_held() const;
  void release_scratch() const;

 private:
  struct State;

  std::vector<TensorInfo> inputs_, outputs_;
  std::unique_ptr<State> state_;
};

}  // namespace sampan
