// Ways to repeat, reorder and mask elements, all written in other ops. Axes may count from the end.
#pragma once

#include "ops/op.h"

namespace sampan {

/// x[start:end] along an axis, with each bound an int64 [1].
Value slice_between(Value x, int axis, Value start, Value end);
/// The element at one place along an axis, which is dropped.
Value pick(Value x, int axis, int64_t place);
/// x with leading axes of size 1 added, up to `rank`.
Value raise_rank(Value x, int rank);
/// Splits an axis into as many as there are `sizes`, each an int64 [1].
Value unflatten(Value x, int axis, const Values& sizes);
/// Adds `before` and `after` zeros along an axis.
Value pad_axis(Value x, int axis, int64_t before, int64_t after);

/// numpy.tile.
Value tile(Value x, Value repeats);
/// Each element `times` times in a row along an axis.
Value repeat_each(Value x, int axis, Value times);
Value flip(Value x, const Ints& axes);
/// Moves the elements `shift` places on along an axis, and the last ones round to the front.
Value roll(Value x, int axis, Value shift);

/// The places [windows, taps] that a sliding window reads along an axis of `size`, an int64 [1].
Value window_places(Value size, int64_t taps, int64_t stride, int64_t dilation = 1);

/// Over the last two axes: the elements on and below, or on and above, the diagonal `offset`. The rest are 0.
Value triangle(Value x, int64_t offset, bool lower);
/// The diagonal of two axes, which becomes the last axis.
Value diagonal(Value x, int64_t offset, int first, int second);
/// The last axis laid along a diagonal of square matrices that hold `filler` elsewhere.
Value embed_diagonal(Value x, int64_t offset, double filler = 0);

}  // namespace sampan
