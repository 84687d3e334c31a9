#include "passes/match.h"

#include <algorithm>

#include "ops/tensor/views.h"

namespace sampan::passes {

std::optional<Maker> maker_of(Value value) {
  if (!value) return {};
  auto& graph = static_cast<Graph&>(*value.builder);
  if (graph.producer(value.id) < 0) return {};
  const Node& node = graph.nodes()[graph.producer(value.id)];
  Maker maker{node.op, {}};
  for (const int id : node.inputs) maker.in.push_back(graph.value(id));
  return maker;
}

Value planes_under(Value x) {
  const Made<Transpose> turn(x);
  return turn && turn->order == Ints{0, 2, 3, 1} ? turn[0] : Value{};
}

std::optional<int> axis_after(const Op& view, const Shape& before, const Shape& after, int axis) {
  if (const auto* turn = view.as<Transpose>())
    return static_cast<int>(std::find(turn->order.begin(), turn->order.end(), axis) - turn->order.begin());
  if (!view.as<Reshape>() && !view.as<Flatten>() && !view.as<Squeeze>() && !view.as<Unsqueeze>()) return {};
  const int64_t behind = before.count(axis + 1, before.rank());
  for (int i = after.rank() - 1; i >= 0 && before[axis] > 0 && behind > 0; --i) {
    if (after[i] == before[axis] && after.count(i + 1, after.rank()) == behind) return i;
  }
  return {};
}

std::optional<double> number_in(Value value, Value other) {
  if (!is_constant(value) || value.shape().count() != 1 || value.rank() > other.rank()) return std::nullopt;
  return value.type().scalar();
}

}  // namespace sampan::passes
