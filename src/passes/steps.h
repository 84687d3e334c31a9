// Finding the elementwise ops that can become a layer's steps.
#pragma once

#include "ops/fused/cores.h"
#include "passes/rewrite.h"

namespace sampan::passes {

/// A chain of steps from one value to another. Operands are value ids.
struct Tail {
  int input = -1, output = -1;
  std::vector<fused::Step> steps{};
  /// If given, the output is the last step's result, encoded.
  fused::CodePointer code{};

  bool is_empty() const { return steps.empty() && !code; }
};

class Tails {
 public:
  static constexpr size_t max_steps = 12;

  explicit Tails(const Rewriter& rewriter);

  /// Whether a layer already stands for the node.
  bool is_taken(size_t node) const { return taken_[node]; }
  /// Takes `node`, and the steps that can follow it.
  Tail after(size_t node);
  /// Takes `node` as a first step, and those that can follow it. Empty, if it cannot be one.
  Tail starting_with(size_t node);
  /// Whether a Decode made the value.
  bool is_decoded(int id) const;
  /// Counts one reader of a value less, and returns whether that was the last.
  bool drop_reader(int id) { return --reads_[id] == 0; }

 private:
  std::optional<fused::Step> as_step(const Node& node, int x) const;

  bool take_encoding(Tail& tail, size_t node);
  bool take_residual_gate(Tail& tail);
  void extend(Tail& tail);

  const Graph& graph_;
  std::vector<bool> taken_;
  /// For each value, how often it is read (a result counts), and by which node last.
  std::vector<int> reads_, reader_;
};

/// Moves a tail's first steps into a filter, for as long as they scale or shift each of `channels` by a
/// constant.
void fold_into_filter(const Graph& graph, int64_t channels, Tail& tail, fused::Filter& filter);

}  // namespace sampan::passes
