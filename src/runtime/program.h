#pragma once

#include <unordered_map>

#include "core/recent.h"
#include "runtime/plan.h"
#include "runtime/workspace.h"

namespace sampan {

/// A block that is ready to run: with its inner blocks' programs and its latest plans.
class Program {
 public:
  /// The graph's constants must be dense.
  explicit Program(std::shared_ptr<Graph> graph);

  const Graph& graph() const { return *graph_; }
  /// The arguments are dense. So are the results, which share memory with nothing else if `depth` is 0, and
  /// otherwise at least with no arena of this depth or beyond.
  std::vector<Tensor> run(std::vector<Tensor> arguments, Workspace& workspace, size_t depth = 0) const;
  void forget_plans() const;

 private:
  class Run;

  std::shared_ptr<const Plan> plan_for(const std::vector<Tensor>& arguments, int threads) const;

  std::shared_ptr<Graph> graph_;
  std::unordered_map<const Graph*, std::unique_ptr<Program>> inner_;
  /// Few, since a plan is cheap to make and memory must not grow with the number of shapes.
  Recent<Plan, 8> plans_;
};

}  // namespace sampan
