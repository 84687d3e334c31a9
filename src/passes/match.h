// Asking how a value was made, in a graph that is being built.
#pragma once

#include "graph/graph.h"

namespace sampan::passes {

/// The op that made a value, and its inputs.
struct Maker {
  Op op;
  Values in;
};
/// None for an absent value, a constant or a parameter.
std::optional<Maker> maker_of(Value value);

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

/// The [N, C, H, W] value that `x` is the channels-last transpose of, or else an absent one.
Value planes_under(Value x);

/// Where a transpose or a reshaping puts `axis`, if that is known to stay in one piece.
std::optional<int> axis_after(const Op& view, const Shape& before, const Shape& after, int axis);
/// Whether a Quantize or a Dequantize with these inputs has one scale and one zero for all places.
inline bool is_per_tensor(Value scale, Value zero) {
  return scale.rank() == 0 && (!zero || zero.rank() == 0);
}

}  // namespace sampan::passes
