#include "ops/tensor/views.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "ops/infer.h"

namespace sampan {
namespace {

// `x` under another shape, with whatever is known of its elements.
Types reshaped_type(const Type& x, const Shape& shape) {
  return {
      {x.dtype, shape, {}, shape.rank() <= 1 && shape.count() == std::ssize(x.partial) ? x.partial : Ints{}}};
}

// The product of the positive sizes.
int64_t positive_count(Shape shape) {
  for (int64_t& size : shape) size = std::max<int64_t>(size, 1);
  return shape.count();
}

bool has_size(const Shape& shape, int64_t size) {
  return std::find(shape.begin(), shape.end(), size) != shape.end();
}

Shape reshape_result(const Type& x, const Type& list) {
  const Ints sizes = list.ints();
  const bool empty = has_size(x.shape, 0);
  // What is left of the two shapes once the copied sizes, which may be dynamic, have cancelled.
  Shape from = x.shape, to, result;
  int open = -1;
  for (int axis = 0; axis < std::ssize(sizes); ++axis) {
    int64_t size = sizes[axis];
    if (size == 0 && !empty) {
      require(axis < x.rank() || !x.is_sized(), "{} has no size to copy for the 0 at place {}", x, axis);
      const bool copies = axis < x.rank();
      result.push_back(copies ? std::exchange(from[axis], 1) : 0);
      to.push_back(copies ? 1 : 0);
      continue;
    }
    require(size >= -1 || size == unknown_int, "a size must be -1 or more, not {}", size);
    require(size != -1 || open < 0, "only one of the sizes {} may be -1", sizes);
    if (size == -1) open = axis;
    result.push_back(std::max(size, Shape::dynamic));
    to.push_back(size == -1 ? 1 : result.back());
  }
  if (has_size(from, Shape::dynamic) || has_size(to, Shape::dynamic)) return result;
  const int64_t have = positive_count(from), want = positive_count(to);
  const bool to_empty = has_size(to, 0);
  if (open < 0) {
    require(empty ? to_empty : have == want && !to_empty, "{} cannot be reshaped to {}", x, sizes);
  } else if (empty && !to_empty) {
    result[open] = 0;
  } else {
    require(have % want == 0, "{} cannot be reshaped to {}", x, sizes);
    result[open] = have / want;
  }
  return result;
}

// `values` with `filler` inserted at the places `axes` of the result.
Shape with_axes(const Shape& values, const Ints& axes, int64_t filler) {
  const int rank = values.rank() + static_cast<int>(axes.size());
  require_ascending(axes, rank);
  Shape result;
  for (int axis = 0, next = 0; axis < rank; ++axis) {
    result.push_back(std::binary_search(axes.begin(), axes.end(), axis) ? filler : values[next++]);
  }
  return result;
}

// A view under a shape that differs only by axes of size 1. Dense tensors keep their usual strides.
Tensor restrided(const Tensor& x, const Shape& shape, const Shape& strides) {
  return x.strided(shape, is_row_major(x) ? row_major_strides(shape) : strides);
}

Shape flatten_result(const Flatten& op, const Shape& shape) {
  require(0 <= op.first && op.first <= op.last && op.last < shape.rank(),
          "axes {} to {} of {} cannot be merged", op.first, op.last, shape);
  Shape result;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (axis == op.first) result.push_back(shape.count(op.first, op.last + 1));
    if (axis < op.first || axis > op.last) result.push_back(shape[axis]);
  }
  return result;
}

Shape permuted(const Shape& values, const Ints& order) {
  Shape result;
  for (const int64_t axis : order) result.push_back(values[static_cast<int>(axis)]);
  return result;
}

// The elements that a slice takes along one axis.
struct Stretch {
  int64_t first = 0, count = 0, step = 1;
};

Stretch stretch_of(int64_t size, int64_t start, int64_t end, int64_t step) {
  step = std::clamp(step, -max_size, max_size);
  const int64_t lowest = step > 0 ? 0 : -1;
  const auto place = [&](int64_t i) { return std::clamp(i < 0 ? i + size : i, lowest, lowest + size); };
  const int64_t first = place(start), length = step > 0 ? place(end) - first : first - place(end);
  if (length <= 0) return {};
  const int64_t count = ceil_div(length, std::abs(step));
  return {first, count, count > 1 ? step : 1};
}

// One for each of the op's axes; the count is dynamic if it is not known yet.
std::vector<Stretch> stretches_of(const Slice& op, Inputs in) {
  const Ints starts = in[1].ints(), ends = in[2].ints(),
             steps = in.has(3) ? in[3].ints() : Ints(op.axes.size(), 1);
  require(starts.size() == op.axes.size() && ends.size() == op.axes.size() && steps.size() == op.axes.size(),
          "there are {} axes, but {} starts, {} ends and {} steps", op.axes.size(), starts.size(),
          ends.size(), steps.size());
  std::vector<Stretch> stretches;
  for (size_t i = 0; i < op.axes.size(); ++i) {
    require_axis(op.axes[i], in[0].rank());
    require(std::count(op.axes.begin(), op.axes.end(), op.axes[i]) == 1, "axes {} are repeated", op.axes);
    require(steps[i] != 0, "a slice's step is 0");
    const int64_t size = in[0].shape[static_cast<int>(op.axes[i])];
    const bool known =
        size >= 0 && starts[i] != unknown_int && ends[i] != unknown_int && steps[i] != unknown_int;
    stretches.push_back(known ? stretch_of(size, starts[i], ends[i], steps[i]) : Stretch{0, Shape::dynamic});
  }
  return stretches;
}

// The part of a vector's `partial` that a stretch takes.
Type stretch_type(const Type& x, const Stretch& stretch) {
  Ints elements;
  for (int64_t i = 0; i < stretch.count; ++i) elements.push_back(x.partial[stretch.first + i * stretch.step]);
  return with_elements(x.dtype, {stretch.count}, elements);
}

Shape expand_result(const Type& x, const Type& list) {
  const Ints sizes = list.ints();
  const int64_t added = std::ssize(sizes) - x.rank();
  require(added >= 0, "{} cannot be expanded to {} axes", x, sizes.size());
  Shape result;
  for (int64_t axis = 0; axis < std::ssize(sizes); ++axis) {
    const int64_t own = axis < added ? 1 : x.shape[static_cast<int>(axis - added)], size = sizes[axis];
    if (size == unknown_int) {
      result.push_back(own == 1 ? Shape::dynamic : own);
    } else if (size == -1 && axis >= added) {
      result.push_back(own);
    } else {
      require(size >= 0 && (own == 1 || may_equal(own, size)), "{} cannot have size {} along axis {}", x,
              size, axis);
      result.push_back(size);
    }
  }
  positive_count(result);  // Refuses a size that is too large, even beside an empty axis.
  return result;
}

}  // namespace

Types Reshape::infer(Inputs in) const { return reshaped_type(in[0], reshape_result(in[0], in[1])); }
Tensor Reshape::view(Inputs in) const { return in[0].value.reshaped(reshape_result(in[0], in[1])); }

Types Squeeze::infer(Inputs in) const {
  const Shape shape = without_axes(in[0].shape, axes);
  for (const int64_t axis : axes) {
    require(may_equal(in[0].shape[static_cast<int>(axis)], 1), "axis {} of {} must have size 1", axis, in[0]);
  }
  return reshaped_type(in[0], shape);
}

Tensor Squeeze::view(Inputs in) const {
  const Tensor& x = in[0].value;
  return restrided(x, without_axes(x.shape(), axes), without_axes(x.strides(), axes));
}

Types Unsqueeze::infer(Inputs in) const { return reshaped_type(in[0], with_axes(in[0].shape, axes, 1)); }

Tensor Unsqueeze::view(Inputs in) const {
  const Tensor& x = in[0].value;
  return restrided(x, with_axes(x.shape(), axes, 1), with_axes(x.strides(), axes, 0));
}

Types Flatten::infer(Inputs in) const { return reshaped_type(in[0], flatten_result(*this, in[0].shape)); }
Tensor Flatten::view(Inputs in) const { return in[0].value.reshaped(flatten_result(*this, in[0].shape)); }

Types Transpose::infer(Inputs in) const {
  uint32_t seen = 0;
  for (const int64_t axis : order) seen |= axis >= 0 && axis < in[0].rank() ? 1u << axis : 0;
  require(std::ssize(order) == in[0].rank() && seen + 1 == 1u << in[0].rank(),
          "{} is not an order for the axes of {}", order, in[0]);
  return {{in[0].dtype, permuted(in[0].shape, order)}};
}

Tensor Transpose::view(Inputs in) const {
  const Tensor& x = in[0].value;
  return x.strided(permuted(x.shape(), order), permuted(x.strides(), order));
}

std::string Transpose::describe() const { return to_string(order); }

Types Slice::infer(Inputs in) const {
  const std::vector<Stretch> stretches = stretches_of(*this, in);
  if (!in[0].partial.empty() && stretches.size() == 1 && stretches[0].count >= 0) {
    return {stretch_type(in[0], stretches[0])};
  }
  Shape shape = in[0].shape;
  for (size_t i = 0; i < axes.size(); ++i) shape[static_cast<int>(axes[i])] = stretches[i].count;
  return {{in[0].dtype, shape}};
}

Tensor Slice::view(Inputs in) const {
  const Tensor& x = in[0].value;
  const std::vector<Stretch> stretches = stretches_of(*this, in);
  Shape shape = x.shape(), strides = x.strides();
  int64_t offset = 0;
  for (size_t i = 0; i < axes.size(); ++i) {
    const int axis = static_cast<int>(axes[i]);
    offset += stretches[i].first * strides[axis];
    shape[axis] = stretches[i].count;
    strides[axis] *= stretches[i].step;
  }
  return x.strided(shape, strides, has_size(shape, 0) ? 0 : offset);
}

Types Chunk::infer(Inputs in) const {
  require_axis(axis, in[0].rank());
  require(index >= 0 && index < count, "there is no part {} of {}", index, count);
  Shape shape = in[0].shape;
  if (shape[axis] < 0) return {{in[0].dtype, shape}};
  require(shape[axis] % count == 0, "axis {} of {} does not divide into {} equal parts", axis, in[0], count);
  shape[axis] /= count;
  if (!in[0].partial.empty()) return {stretch_type(in[0], {index * shape[axis], shape[axis]})};
  return {{in[0].dtype, shape}};
}

Tensor Chunk::view(Inputs in) const {
  const Tensor& x = in[0].value;
  Shape shape = x.shape();
  shape[axis] /= count;
  return x.strided(shape, x.strides(), has_size(shape, 0) ? 0 : index * shape[axis] * x.strides()[axis]);
}

Types Expand::infer(Inputs in) const { return {{in[0].dtype, expand_result(in[0], in[1])}}; }
Tensor Expand::view(Inputs in) const { return broadcast_view(in[0].value, expand_result(in[0], in[1])); }

Value reshape(Value x, Value sizes) { return apply_op(Reshape{}, {x, sizes}); }

Value reshape(Value x, const Ints& sizes) {
  require(static_cast<bool>(x), "the tensor to reshape is missing");
  return reshape(x, x.builder->ints(sizes));
}

Value squeeze(Value x, const Ints& axes) {
  return axes.empty() ? x : apply_op(Squeeze{sorted_axes(axes, x.rank())}, {x});
}

Value unsqueeze(Value x, const Ints& axes) {
  if (axes.empty()) return x;
  Ints places = sorted_axes(axes, x.rank() + static_cast<int>(axes.size()));
  require(places.size() == axes.size(), "axes {} are repeated", axes);
  return apply_op(Unsqueeze{std::move(places)}, {x});
}

Value flatten(Value x, int first, int last) {
  if (x.rank() == 0) return unsqueeze(x, {0});
  const Flatten op{wrap_axis(first, x.rank()), wrap_axis(last, x.rank())};
  return op.first == op.last ? x : apply_op(op, {x});
}

Value transpose(Value x, const Ints& order) {
  Transpose op;
  bool moves = std::ssize(order) != x.rank();
  for (const int64_t axis : order) {
    op.order.push_back(wrap_axis(axis, x.rank()));
    moves = moves || op.order.back() != std::ssize(op.order) - 1;
  }
  return moves ? apply_op(op, {x}) : x;
}

Value slice(Value x, int axis, int64_t start, int64_t end, int64_t step) {
  const Slice op{{wrap_axis(axis, x.rank())}};
  Builder& builder = *x.builder;
  return apply_op(
      op, {x, builder.ints({start}), builder.ints({end}), step == 1 ? Value{} : builder.ints({step})});
}

Value expand(Value x, Value sizes) { return apply_op(Expand{}, {x, sizes}); }

Value move_axis(Value x, int from, int to) {
  Ints order(x.rank());
  std::iota(order.begin(), order.end(), 0);
  from = wrap_axis(from, x.rank());
  order.erase(order.begin() + from);
  order.insert(order.begin() + wrap_axis(to, x.rank()), from);
  return transpose(x, order);
}

Value channels_last(Value x) { return move_axis(x, 1, -1); }
Value channels_first(Value x) { return move_axis(x, -1, 1); }

}  // namespace sampan
