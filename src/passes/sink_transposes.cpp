// Most ops commute with a transpose once their axes are renamed: f(transpose(x)) = transpose(f'(x)).
#include <algorithm>

#include "ops/math/elementwise.h"
#include "ops/math/quantize.h"
#include "ops/math/reduce.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/index.h"
#include "ops/tensor/pad.h"
#include "ops/tensor/views.h"
#include "passes/rewrite.h"

namespace sampan::passes {
namespace {

Ints inverse_of(const Ints& order) {
  Ints inverse(order.size());
  for (int i = 0; i < std::ssize(order); ++i) inverse[order[i]] = i;
  return inverse;
}

/// The axes of a transpose's input that stand at these places of its result.
Ints renamed(const Ints& axes, const Ints& order) {
  Ints out;
  for (const int64_t axis : axes) out.push_back(order[axis]);
  return out;
}

Ints sorted(Ints axes) {
  std::sort(axes.begin(), axes.end());
  return axes;
}

/// What remains of an order once the input's axes `dropped` are gone.
Ints without(const Ints& order, const Ints& dropped) {
  Ints out;
  for (const int64_t axis : order) {
    if (std::count(dropped.begin(), dropped.end(), axis) > 0) continue;
    out.push_back(axis - std::count_if(dropped.begin(), dropped.end(), [&](int64_t d) { return d < axis; }));
  }
  return out;
}

/// A transpose, merged with any that made `x`.
Value turn(Value x, const Ints& order) {
  const Made<Transpose> before(x);
  return before ? transpose(before[0], renamed(order, before->order)) : transpose(x, order);
}

Values transposes(const Op& op, const Values& in) {
  const auto* next = op.as<Transpose>();
  return next ? Values{turn(in[0], next->order)} : Values{};
}

/// Ops whose inputs all line up with the output. The first transposed input sets the order for the rest.
Values aligned(const Op& op, const Values& in) {
  const auto* join = op.as<Concat>();
  if (!join && !op.as<Unary>() && !op.as<Binary>() && !op.as<Cast>() && !op.as<Where>()) return {};
  int rank = 0;
  for (const Value& x : in) rank = std::max(rank, x.rank());
  const auto leader =
      std::find_if(in.begin(), in.end(), [&](Value x) { return x.rank() == rank && Made<Transpose>(x); });
  if (leader == in.end()) return {};
  const Ints order = Made<Transpose>(*leader)->order, inverse = inverse_of(order);
  Values turned;
  for (Value x : in) {
    Ints added;
    while (x.rank() > 0 && x.rank() + std::ssize(added) < rank) added.push_back(std::ssize(added));
    turned.push_back(x.rank() == 0 ? x : turn(added.empty() ? x : unsqueeze(x, added), inverse));
  }
  return {transpose(apply_op(join ? Concat{static_cast<int>(order[join->axis])} : op, turned), order)};
}

/// Ops that name axes of their first input.
Values along_axes(const Op& op, const Values& in) {
  const Made<Transpose> made(in.empty() ? Value{} : in[0]);
  if (!made) return {};
  const Ints& order = made->order;
  Values inputs = in;
  inputs[0] = made[0];
  const auto axis_of = [&](int axis) { return static_cast<int>(order[axis]); };
  const auto then_turn = [&](const Op& other, const Ints& dropped = {}) {
    return Values{transpose(apply_op(other, inputs), without(order, dropped))};
  };

  if (op.as<ShapeOf>()) return {gather(shape_of(made[0]), in[0].builder->ints(order), 0)};
  if (const auto* quantize = op.as<Quantize>(); quantize || op.as<Dequantize>()) {
    const bool is_uniform = is_per_tensor(in[1], in.size() > 2 ? in[2] : Value{});
    const int axis = is_uniform ? 0 : quantize ? quantize->axis : op.as<Dequantize>()->axis;
    // Scales along the last axis are where kernels want them.
    if (!is_uniform && axis == in[0].rank() - 1) return {};
    if (!quantize) return then_turn(Dequantize{axis_of(axis)});
    return then_turn(Quantize{axis_of(axis), quantize->low, quantize->high, quantize->to_even});
  }
  if (const auto* f = op.as<Slice>()) return then_turn(Slice{renamed(f->axes, order)});
  if (const auto* f = op.as<Chunk>()) return then_turn(Chunk{axis_of(f->axis), f->count, f->index});
  if (const auto* f = op.as<Gather>(); f && in[1].rank() == 1)
    return then_turn(Gather{axis_of(f->axis), f->wraps});
  if (const auto* f = op.as<Squeeze>())
    return then_turn(Squeeze{sorted(renamed(f->axes, order))}, renamed(f->axes, order));
  if (const auto* f = op.as<Reduce>()) {
    const Ints axes = sorted(renamed(f->axes, order));
    return then_turn(Reduce{f->kind, axes, f->keep_axes}, f->keep_axes ? Ints() : axes);
  }
  if (const auto* f = op.as<ArgExtreme>()) {
    return then_turn(ArgExtreme{axis_of(f->axis), f->largest, f->keep_axis},
                     f->keep_axis ? Ints() : Ints{order[f->axis]});
  }
  if (const auto* f = op.as<Flatten>()) {
    for (int axis = f->first; axis < f->last; ++axis) {
      if (order[axis + 1] != order[axis] + 1) return {};
    }
    return then_turn(Flatten{axis_of(f->first), axis_of(f->last)},
                     Ints(order.begin() + f->first + 1, order.begin() + f->last + 1));
  }
  if (const auto* f = op.as<Unsqueeze>(); f && f->axes.size() == 1 && f->axes[0] < std::ssize(order)) {
    // The new axis keeps its place just before its successor, which is how 1-d ops lift their maps.
    const int64_t place = order[f->axes[0]];
    Ints wider;
    for (const int64_t axis : order) wider.push_back(axis >= place ? axis + 1 : axis);
    wider.insert(wider.begin() + f->axes[0], place);
    return {transpose(unsqueeze(made[0], {place}), wider)};
  }
  if (op.as<Pad>() && in[1].shape().count() == 2 * std::ssize(order)) {
    Ints places;
    for (const int64_t axis : inverse_of(order)) places.insert(places.end(), {2 * axis, 2 * axis + 1});
    inputs[1] = gather(reshape(in[1], {-1}), in[0].builder->ints(places), 0);
    return then_turn(op);
  }
  return {};
}

}  // namespace

GraphPointer sink_transposes(const Graph& graph, Context& context) {
  constexpr Rule rules[] = {transposes, aligned, along_axes};
  return rewrite(graph, rules, &context);
}

}  // namespace sampan::passes
