// Views, joins, padding and indexing.
#include <algorithm>

#include "formats/write/exporter.h"
#include "ops/math/elementwise.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/generate.h"
#include "ops/tensor/index.h"
#include "ops/tensor/pad.h"
#include "ops/tensor/views.h"

namespace sampan::formats::writing {
namespace {

/// Some of Paddle's kernels narrow a slice's bounds to int32, and oneDNN's fails on one far before the start.
Value narrowed(Value bounds) {
  if (!bounds.type().value.defined()) return bounds;
  Ints ints = to_ints(bounds.type().value);
  for (int64_t& bound : ints) bound = bound <= -INT32_MAX ? 0 : std::min<int64_t>(bound, INT32_MAX);
  return bounds.builder->ints(ints);
}

/// Paddle's strided slice is not Python's for every bound, so this flips, slices and strides in turn, by
/// x[a:b:-k] = flip(x)[-1-a:-1-b:k].
Value write_slice(const Task& task, const Slice& op) {
  Exporter& out = task.out;
  const Value x = task.in[0];
  if (op.axes.empty()) return x;
  const Ints order = out.order(x), ones(op.axes.size(), 1);
  Ints steps = task.optional(3) ? known_ints(task.in[3], "steps") : ones, axes, flipped, signs, shifts;
  Type open = task.results[0];
  for (size_t i = 0; i < steps.size(); ++i) {
    axes.push_back(order[op.axes[i]]);
    if (steps[i] < 0) flipped.push_back(axes.back());
    signs.push_back(steps[i] < 0 ? -1 : 1);
    shifts.push_back(steps[i] < 0 ? -1 : 0);
    steps[i] = std::abs(std::clamp<int64_t>(steps[i], -INT32_MAX, INT32_MAX));
    if (steps[i] != 1) open.shape[static_cast<int>(op.axes[i])] = Shape::dynamic;
  }
  const auto bound = [&](Value given) {
    const Value bounds = cast(given, DType::i64);
    return out.operand(narrowed(flipped.empty() ? bounds : bounds * out.ints(signs) + out.ints(shifts)));
  };
  Value y = x;
  if (!flipped.empty())
    y = out.add("flip", {out.operand(x, order)}, {int32s("axis", flipped)}, x.type(), order);
  y = out.add(
      "slice", {out.operand(y, order), bound(task.in[1]), bound(task.in[2])},
      {int64s("axes", axes), int64s("infer_flags", Ints(axes.size(), -1)), int64s("decrease_axis", {})}, open,
      order);
  if (steps == ones) return y;
  Document& document = task.document();
  return task.add("strided_slice",
                  {out.operand(y, order), document.ints(Ints(axes.size(), 0)),
                   document.ints(Ints(axes.size(), INT32_MAX)), document.ints(steps)},
                  {int32s("axes", axes)}, order);
}

Value write_chunk(Value x, const Chunk& op) {
  const Value total = size_along(x, op.axis);
  const Value size = binary(Binary::floor_divide, total, scalar_like(total, static_cast<double>(op.count)));
  const Value start = size * static_cast<double>(op.index);
  return apply_op(Slice{{op.axis}}, {x, start, start + size});
}

Value write_shape(const Task& task) {
  const Ints order = task.out.order(task.in[0]);
  const Value sizes = task.add("shape64", {task.out.operand(task.in[0], order)});
  return order == plain_order(task.in[0].rank()) ? sizes
                                                 : apply_op(Gather{0, false}, {sizes, task.out.ints(order)});
}

Value write_concat(const Task& task, int axis) {
  if (task.in.size() == 1) return task.in[0];
  const Ints order = task.out.order(task.in[0]);
  Operands parts;
  for (const Value& part : task.in) parts.push_back(task.out.operand(part, order));
  return task.add(
      "concat",
      {task.document().list(parts), task.document().scalar(DType::i32, static_cast<double>(order[axis]))}, {},
      order);
}

/// An int64 index that counts from the front only.
Value from_front(Value index, Value x, int axis) {
  const Value wide = cast(index, DType::i64);
  return wide + cast(binary(Binary::less, wide, scalar_like(wide, 0)), DType::i64) *
                    squeeze(size_along(x, axis), {0});
}

Value write_gather(const Task& task, const Gather& op) {
  const Value x = task.in[0],
              index = op.wraps ? from_front(task.in[1], x, op.axis) : cast(task.in[1], DType::i64);
  if (index.rank() == 1) {
    const Ints order = task.out.order(x);
    return task.add("gather",
                    {task.out.operand(x, order), task.out.operand(index),
                     task.document().scalar(DType::i32, static_cast<double>(order[op.axis]))},
                    {}, order);
  }
  if (index.rank() > 1 && x.rank() == 2 && op.axis == 0 && is_float(x.dtype()))
    return task.add("embedding", task.out.operands({index, x}),
                    {int64("padding_idx", -1), flag("sparse", false)});
  const Value rows = apply_op(Gather{op.axis, false}, {x, reshape(index, {-1})});
  if (index.rank() == 0) return squeeze(rows, {op.axis});
  Values sizes{shape_of(index)};
  if (op.axis > 0) sizes.insert(sizes.begin(), slice(shape_of(x), 0, 0, op.axis));
  if (op.axis + 1 < x.rank()) sizes.push_back(slice(shape_of(x), 0, op.axis + 1, x.rank()));
  return reshape(rows, concat(sizes, 0));
}

/// Paddle pads from x's own cells only along three axes of five, so this reads the cells by their places.
Value padded_from_itself(Value x, Pad::Mode mode, int axis, int64_t before, int64_t after) {
  const Value size = size_along(x, axis), last = size - 1;
  Value places = iota(size + static_cast<double>(before + after)) - static_cast<double>(before);
  if (mode == Pad::circular) places = binary(Binary::remainder, places, size);
  if (mode == Pad::reflect) places = last - unary(Unary::abs, last - unary(Unary::abs, places));
  if (mode == Pad::replicate) places = binary(Binary::minimum, unary(Unary::relu, places), last);
  return apply_op(Gather{axis, false}, {x, places});
}

Value write_pad(const Task& task, const Pad& op) {
  Value x = task.in[0];
  Ints amounts = known_ints(task.in[1], "amounts");
  require<UnsupportedError>(std::all_of(amounts.begin(), amounts.end(), [](int64_t n) { return n >= 0; }),
                            "negative amounts");
  const Ints order = task.out.order(x);
  amounts.resize(2 * order.size());
  Ints held(amounts.size());
  for (size_t axis = 0; axis < order.size(); ++axis) {
    const int64_t before = amounts[2 * axis], after = amounts[2 * axis + 1];
    held[2 * order[axis]] = before;
    held[2 * order[axis] + 1] = after;
    if (op.mode != Pad::constant && before + after > 0)
      x = padded_from_itself(x, op.mode, static_cast<int>(axis), before, after);
  }
  if (op.mode != Pad::constant) return x;
  return task.add("pad", {task.out.operand(x, order), task.document().scalar(DType::f64, op.value)},
                  {int32s("paddings", held)}, order);
}

Value write_scatter(const Task& task, ScatterND::Merge merge) {
  require<UnsupportedError>(merge == ScatterND::assign || merge == ScatterND::add,
                            "a merge other than a sum");
  const Value x = task.in[0], index = task.in[1].rank() == 1 ? unsqueeze(task.in[1], {0}) : task.in[1];
  require<UnsupportedError>(index.shape().back() > 0, "an index of unknown depth");
  Values places;
  for (int axis = 0; axis < index.shape().back(); ++axis)
    places.push_back(from_front(squeeze(slice(index, index.rank() - 1, axis, axis + 1), {-1}), x, axis));
  return task.add(
      "index_put",
      {task.out.operand(x), task.document().list(task.out.operands(places)), task.out.operand(task.in[2])},
      {flag("accumulate", merge == ScatterND::add)});
}

/// The same slice of the elements' own places tells where the value goes.
Value write_set_slice(const Values& in, const SetSlice& op) {
  const Value sizes = shape_of(in[0]), flat = reshape(in[0], {-1});
  const Value part =
      apply_op(Slice{op.axes}, {reshape(iota(size_along(flat, 0)), sizes), in[1], in[2], in[3]});
  const Value updates = reshape(expand(in[4], shape_of(part)), {-1});
  return reshape(scatter_nd(flat, reshape(part, {-1, 1}), updates, ScatterND::assign), sizes);
}

Value with_axes(const Task& task, std::string_view name, const Ints& axes) {
  return axes.empty() ? task.in[0]
                      : task.add(name, {task.out.operand(task.in[0]), task.document().ints(axes)});
}

}  // namespace

Values write_movement(const Task& task) {
  Exporter& out = task.out;
  if (const auto* op = task.op.as<Transpose>()) return {out.transposed(task.in[0], op->order)};
  if (const auto* op = task.op.as<Squeeze>()) return {with_axes(task, "squeeze", op->axes)};
  if (const auto* op = task.op.as<Unsqueeze>()) return {with_axes(task, "unsqueeze", op->axes)};
  if (const auto* op = task.op.as<Slice>()) return {write_slice(task, *op)};
  if (const auto* op = task.op.as<Chunk>()) return {write_chunk(task.in[0], *op)};
  if (const auto* op = task.op.as<Concat>()) return {write_concat(task, op->axis)};
  if (const auto* op = task.op.as<Gather>()) return {write_gather(task, *op)};
  if (const auto* op = task.op.as<Pad>()) return {write_pad(task, *op)};
  if (const auto* op = task.op.as<ScatterND>()) return {write_scatter(task, op->merge)};
  if (const auto* op = task.op.as<SetSlice>()) return {write_set_slice(task.in, *op)};
  if (task.op.as<ShapeOf>()) return {write_shape(task)};
  if (task.op.as<Reshape>()) return {task.add("reshape", out.operands(task.in))};
  if (task.op.as<Expand>()) return {task.add("expand", out.operands(task.in))};
  if (task.op.as<GatherND>()) return {task.add("gather_nd", out.operands(task.in))};
  if (task.op.as<NonZero>()) return {task.add("nonzero", out.operands(task.in))};
  if (task.op.as<Range>())
    return {task.add("arange", out.operands(task.in), {dtype_attribute(task.results[0].dtype), on_cpu()})};
  if (const auto* op = task.op.as<Flatten>()) {
    return {task.add("flatten", out.operands(task.in),
                     {int32("start_axis", op->first), int32("stop_axis", op->last)})};
  }
  if (const auto* op = task.op.as<TakeAlong>()) {
    return {task.add("take_along_axis",
                     out.operands({task.in[0], from_front(task.in[1], task.in[0], op->axis)}),
                     {int32("axis", op->axis)})};
  }
  return {};
}

}  // namespace sampan::formats::writing
