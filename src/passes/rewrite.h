#pragma once

#include "passes/passes.h"

namespace sampan::passes {

/// A view of the node that made a value, if its op is a `T`.
template <class T>
class Made {
 public:
  explicit Made(Value value) {
    if (!value) return;
    auto& graph = static_cast<Graph&>(*value.builder);
    const int index = graph.producer(value.id);
    if (index < 0 || !graph.nodes()[index].op.as<T>()) return;
    // Ops are shared, so this pointer outlives any move of the node.
    op_ = graph.nodes()[index].op.as<T>();
    for (const int id : graph.nodes()[index].inputs) inputs_.push_back(graph.value(id));
  }

  explicit operator bool() const { return op_ != nullptr; }
  const T& operator*() const { return *op_; }
  const T* operator->() const { return op_; }
  /// Absent past the end.
  Value operator[](size_t index) const { return index < inputs_.size() ? inputs_[index] : Value{}; }

 private:
  const T* op_ = nullptr;
  Values inputs_;
};

inline bool is_constant(Value value) { return value && value.type().value.defined(); }
/// The number in a constant of one element, if using it cannot add axes to `other`.
std::optional<double> number_in(Value value, Value other);

/// Where a transpose or a reshaping puts `axis`, if that is known to stay in one piece.
std::optional<int> axis_after(const Op& view, const Shape& before, const Shape& after, int axis);
/// Whether a Quantize or a Dequantize with these inputs has one scale and one zero for all places.
inline bool is_per_tensor(Value scale, Value zero) {
  return scale.rank() == 0 && (!zero || zero.rank() == 0);
}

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
