// The driver that every pass runs on.
#pragma once

#include "passes/match.h"
#include "passes/passes.h"

namespace sampan::passes {

/// Builds a graph's successor, node by node. It keeps the books: dead nodes, constants, names, origins and
/// blocks.
class Rewriter {
 public:
  using BlockPass = FunctionRef<GraphPointer(Graph& block)>;

  /// With a `folder`, the new graph folds constants in it.
  Rewriter(const Graph& from, Context* folder);

  /// From now on, constants are copied to dense memory of the model's own, out of any file or buffer.
  void adopt_constants(Memory& memory) { adopter_ = &memory; }

  const Graph& from() const { return from_; }
  Graph& to() { return *to_; }
  /// Whether a result depends on the node.
  bool is_live(size_t node) const { return live_[node]; }

  /// The successor of an old value.
  Value operator()(int id);
  Values operator()(const std::vector<int>& ids);
  void replace(int id, Value value);
  void replace(const Node& node, const Values& outputs);
  /// Applies the node's op as it is, or its expansion if it has no kernel. Its blocks go through `pass`.
  Values copy(const Node& node, const Values& inputs, BlockPass pass);
  /// Copies the node, and makes the results the successors of its outputs.
  void keep(const Node& node, BlockPass pass) { replace(node, copy(node, (*this)(node.inputs), pass)); }
  /// Calls `visit` for each live node, in `order` if given, adding the node's origin to any error, and
  /// returns the new graph.
  GraphPointer finish(FunctionRef<void(size_t index, const Node& node)> visit,
                      std::span<const int> order = {});

 private:
  const Graph& from_;
  GraphPointer to_;
  Memory* adopter_ = nullptr;
  std::vector<bool> live_;
  Values successors_;
};

/// Gives other values for an op's outputs, from its inputs in the new graph; or none, to pass.
using Rule = Values (*)(const Op& op, const Values& in);

/// The rule for softmax(q * k^T * scale + mask) * v, wherever the scale is applied.
Values fuse_attention(const Op& op, const Values& in);

/// Applies to each node the first rule that takes it.
GraphPointer rewrite(const Graph& graph, std::span<const Rule> rules, Context* folder);

}  // namespace sampan::passes
