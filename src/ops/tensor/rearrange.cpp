#include "ops/tensor/rearrange.h"

#include <algorithm>
#include <numeric>

#include "ops/infer.h"
#include "ops/math/elementwise.h"
#include "ops/nn/window.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/generate.h"
#include "ops/tensor/index.h"
#include "ops/tensor/pad.h"
#include "ops/tensor/views.h"

namespace sampan {
namespace {

// A new axis of `size` at `axis`, along which x repeats.
Value repeat_along_new_axis(Value x, int axis, Value size) {
  Builder& graph = *x.builder;
  return expand(unsqueeze(x, {axis}),
                concat({graph.ints(Ints(axis, -1)), size, graph.ints(Ints(x.rank() - axis, -1))}, 0));
}

void require_offset(int64_t offset) {
  require(offset >= -max_size && offset <= max_size, "an offset must lie between -2^40 and 2^40, not {}",
          offset);
}

}  // namespace

Value slice_between(Value x, int axis, Value start, Value end) {
  return apply_op(Slice{{wrap_axis(axis, x.rank())}}, {x, start, end});
}

Value pick(Value x, int axis, int64_t place) {
  const int64_t end = place == -1 || place >= max_size ? max_size : place + 1;
  return squeeze(slice(x, axis, place, end), {axis});
}

Value raise_rank(Value x, int rank) {
  require(rank <= Shape::max_rank, "a rank of {} is more than the limit of {}", rank, Shape::max_rank);
  Ints axes(std::max(rank - x.rank(), 0));
  std::iota(axes.begin(), axes.end(), 0);
  return unsqueeze(x, axes);
}

Value unflatten(Value x, int axis, const Values& sizes) {
  axis = wrap_axis(axis, x.rank());
  Values all;
  for (int a = 0; a < axis; ++a) all.push_back(size_along(x, a));
  all.insert(all.end(), sizes.begin(), sizes.end());
  for (int a = axis + 1; a < x.rank(); ++a) all.push_back(size_along(x, a));
  return all.empty() ? squeeze(x, {0}) : reshape(x, concat(all, 0));
}

Value pad_axis(Value x, int axis, int64_t before, int64_t after) {
  if (before == 0 && after == 0) return x;
  Ints amounts(size_t{2} * wrap_axis(axis, x.rank()));
  amounts.insert(amounts.end(), {before, after});
  return apply_op(Pad{}, {x, x.builder->ints(amounts)});
}

Value tile(Value x, Value repeats) {
  const Ints known = repeats.type().ints();
  const int count = static_cast<int>(known.size());
  x = raise_rank(x, count);
  for (int i = count - 1, axis = x.rank() - 1; i >= 0; --i, --axis) {
    require(known[i] >= 0 || known[i] == unknown_int, "an axis cannot be repeated {} times", known[i]);
    if (known[i] == 1) continue;
    x = flatten(repeat_along_new_axis(x, axis, slice(repeats, 0, i, i + 1)), axis, axis + 1);
  }
  return x;
}

Value repeat_each(Value x, int axis, Value times) {
  axis = wrap_axis(axis, x.rank());
  return flatten(repeat_along_new_axis(x, axis + 1, times), axis, axis + 1);
}

Value flip(Value x, const Ints& axes) {
  if (x.rank() == 0 || axes.empty()) return x;
  const Slice op{sorted_axes(axes, x.rank())};
  const auto each = [&](int64_t value) { return x.builder->ints(Ints(op.axes.size(), value)); };
  return apply_op(op, {x, each(-1), each(-max_size - 1), each(-1)});
}

Value roll(Value x, int axis, Value shift) {
  const Value size = size_along(x, axis);
  const Value cut =
      size - binary(Binary::remainder, shift, binary(Binary::maximum, size, scalar_like(size, 1)));
  return concat({slice_between(x, axis, cut, size), slice_between(x, axis, x.builder->ints({0}), cut)}, axis);
}

Value window_places(Value size, int64_t taps, int64_t stride, int64_t dilation) {
  require_taps(taps);
  Stepping{stride, dilation}.check();
  Builder& graph = *size.builder;
  const Value starts =
      range(graph.ints({0}), size - graph.ints({(taps - 1) * dilation}), graph.ints({stride}));
  return unsqueeze(starts, {1}) + iota(graph.ints({taps})) * graph.ints({dilation});
}

Value triangle(Value x, int64_t offset, bool lower) {
  require_offset(offset);
  const Value edge = places_along(x, -2) + x.builder->ints({offset});
  const Value kept = binary(lower ? Binary::less_equal : Binary::greater_equal, places_along(x, -1), edge);
  return where(kept, x, scalar_like(x, 0));
}

Value diagonal(Value x, int64_t offset, int first, int second) {
  require_offset(offset);
  first = wrap_axis(first, x.rank());
  second = wrap_axis(second, x.rank());
  require(first != second, "a diagonal needs two different axes, but both are {}", first);
  x = move_axis(move_axis(x, first, -1), second - (second > first), -1);
  if (offset != 0) x = slice(x, offset > 0 ? -1 : -2, std::abs(offset), max_size);
  const Value columns = size_along(x, -1), length = binary(Binary::minimum, size_along(x, -2), columns);
  return gather(flatten(x, -2, -1), iota(length) * (columns + 1), -1);
}

Value embed_diagonal(Value x, int64_t offset, double filler) {
  require_offset(offset);
  const Value columns = pad_axis(x, -1, std::max<int64_t>(offset, 0), std::max<int64_t>(-offset, 0));
  const Value places = iota(size_along(columns, -1));
  const Value on_it = binary(Binary::equal, places, unsqueeze(places, {1}) + x.builder->ints({offset}));
  return where(on_it, unsqueeze(columns, {-2}), scalar_like(x, filler));
}

}  // namespace sampan
