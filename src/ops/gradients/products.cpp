// Gradients of matrix products and convolutions, which are products and convolutions again.
#include <algorithm>

#include "ops/gradients/backward.h"
#include "ops/math/matmul.h"
#include "ops/math/reduce.h"
#include "ops/nn/conv.h"
#include "ops/nn/linear.h"
#include "ops/tensor/index.h"
#include "ops/tensor/rearrange.h"
#include "ops/tensor/views.h"

namespace sampan {
namespace {

Value rows_of(Value x) { return x.rank() == 2 ? x : flatten(x, 0, -2); }

/// With `same` worked out for a map of `x`'s sizes.
Window resolved(Window window, Value x, Value filter) {
  for (int axis = 0; axis < std::ssize(window); ++axis) {
    window[axis] = window[axis].resolved(x.shape()[axis + 1], filter.shape()[axis + 2]);
  }
  return window;
}

/// The transposed convolution as a plain one, which is faster where there is no stride or the channels do not
/// mix: the gradient is spread out by the stride and convolved with the filter turned round. Absent if that
/// would need negative padding.
Value by_turned_filter(const Conv& conv, Value x, Value filter, Value g) {
  const Shape& f = filter.shape();
  Window window = conv.window;
  Ints axes, spread_sizes(g.shape().begin(), g.shape().end()), starts, ends, strides, filter_axes;
  for (int axis = 0; axis < std::ssize(window); ++axis) {
    const Stepping own = window[axis];
    const int64_t reach = (f[axis + 2] - 1) * own.dilation, size = (g.shape()[axis + 1] - 1) * own.stride + 1;
    window[axis] = {1, own.dilation, reach - own.before, x.shape()[axis + 1] + own.before - size};
    if (window[axis].before < 0 || window[axis].after < 0) return {};
    spread_sizes[axis + 1] = size;
    axes.push_back(axis + 1);
    filter_axes.push_back(axis + 2);
    starts.push_back(0);
    ends.push_back(size);
    strides.push_back(own.stride);
  }
  Builder& builder = *g.builder;
  if (std::any_of(strides.begin(), strides.end(), [](int64_t stride) { return stride > 1; })) {
    const Value zeros = expand(builder.scalar(g.dtype(), 0), builder.ints(spread_sizes));
    g = apply_op(SetSlice{axes}, {zeros, builder.ints(starts), builder.ints(ends), builder.ints(strides), g});
  }
  Ints sizes(f.begin(), f.end());
  const Value swapped = transpose(
      reshape(flip(filter, filter_axes), {conv.groups, f[0] / conv.groups, f[1], -1}), {0, 2, 1, 3});
  sizes[0] = conv.groups * f[1];
  sizes[1] = f[0] / conv.groups;
  return apply_op(Conv{window, conv.groups}, {g, reshape(swapped, sizes)});
}

Value input_gradient(const Conv& conv, Value x, Value filter, Value g) {
  if (g.shape().count() == 0 || x.shape().count() == 0) return zeros_like(x);
  bool has_stride = false;
  for (const Stepping& axis : conv.window) has_stride |= axis.stride > 1;
  if (!has_stride || filter.shape()[1] == 1) {
    if (const Value direct = by_turned_filter(conv, x, filter, g)) return direct;
  }
  // A last window that overhangs the padding reaches beyond x, which more padding crops off.
  Window window = conv.window;
  for (Stepping& axis : window) axis.after += axis.stride;
  return apply_op(ConvTranspose{window, conv.groups},
                  {g, filter, g.builder->ints({x.shape().begin() + 1, x.shape().end() - 1})});
}

}  // namespace

Kept MatMul::keeps(const Backward& b) const { return b.each_other(); }

Values MatMul::gradient(const Backward& b) const {
  const Value x = b.in[0], y = b.in[1], g = b.gradient();
  Values out(2);
  if (b.wants(0))
    out[0] = sum_to(transpose_a ? matmul(y, g, transpose_b, true) : matmul(g, y, false, !transpose_b), x);
  if (b.wants(1)) {
    // A batch times one matrix is one tall product, with nothing to sum afterwards.
    const bool is_tall = y.rank() == 2 && !transpose_a;
    const Value left = is_tall ? rows_of(x) : x, right = is_tall ? rows_of(g) : g;
    out[1] = sum_to(
        transpose_b ? matmul(right, left, true, transpose_a) : matmul(left, right, !transpose_a, false), y);
  }
  return out;
}

Kept Linear::keeps(const Backward& b) const { return b.each_other(); }

Values Linear::gradient(const Backward& b) const {
  const Value g = rows_of(b.gradient());
  Values out(3);
  if (b.wants(0)) out[0] = reshape_like(matmul(g, b.in[1], false, true), b.in[0]);
  if (b.wants(1)) out[1] = matmul(rows_of(b.in[0]), g, true, false);
  if (b.wants(2)) out[2] = apply_op(Reduce{Reduce::sum, {0}}, {g});
  return out;
}

Kept Conv::keeps(const Backward& b) const { return b.each_other(); }

Values Conv::gradient(const Backward& b) const {
  const Value x = b.in[0], filter = b.in[1];
  const Conv plain{resolved(window, x, filter), groups};
  return {b.wants(0) ? input_gradient(plain, x, filter, b.gradient()) : Value{},
          b.wants(1) ? apply_op(FilterGradient{plain, filter.shape()}, {x, b.gradient()}) : Value{}};
}

Kept ConvTranspose::keeps(const Backward& b) const { return b.each_other(); }

// It is the transpose of the convolution from its result to its input, so the roles swap.
Values ConvTranspose::gradient(const Backward& b) const {
  const Value x = b.in[0], filter = b.in[1];
  const Conv plain{resolved(window, x, filter), groups};
  Values out(2);
  if (b.wants(0)) {
    out[0] = apply_op(plain, {b.gradient(), filter});
    // Extra cells at the end of the result may add a window.
    for (int axis = 1; axis < x.rank() - 1; ++axis) {
      if (out[0].shape()[axis] != x.shape()[axis]) out[0] = slice(out[0], axis, 0, x.shape()[axis]);
    }
  }
  if (b.wants(1)) out[1] = apply_op(FilterGradient{plain, filter.shape()}, {b.gradient(), x});
  return out;
}

}  // namespace sampan
