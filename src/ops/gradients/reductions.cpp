// Gradients of reductions, softmax and layer norm.
#include "ops/gradients/backward.h"
#include "ops/math/elementwise.h"
#include "ops/math/reduce.h"
#include "ops/nn/layer_norm.h"
#include "ops/nn/softmax.h"
#include "ops/tensor/views.h"

namespace sampan {

Kept Reduce::keeps(const Backward&) const {
  return kind == sum || kind == mean ? Kept{} : Kept{1, kind == product ? 0U : 1U};
}

Values Reduce::gradient(const Backward& b) const {
  const Value x = b.in[0];
  const auto lined_up = [&](Value v) {
    return keep_axes || axes.empty() ? v : apply_op(Unsqueeze{axes}, {v});
  };
  Value g = lined_up(b.gradient());
  if (kind == max || kind == min) {
    // As in Paddle, the elements that tie for the extreme share the gradient.
    const Value is_extreme = binary(Binary::equal, x, lined_up(b.out[0]));
    return {where(is_extreme, g / reduce(sum, cast(is_extreme, x.dtype()), axes, true), scalar_like(g, 0))};
  }
  if (kind == product) {
    // The product of the others, which division alone would not give where there is a zero.
    const Value is_zero = binary(Binary::equal, x, scalar_like(x, 0)), zeros = cast(is_zero, x.dtype());
    const Value safe = where(is_zero, scalar_like(x, 1), x);
    const Value others_are_nonzero = binary(Binary::equal, reduce(sum, zeros, axes, true), zeros);
    return {where(others_are_nonzero, g * reduce(product, safe, axes, true) / safe, scalar_like(g, 0))};
  }
  if (kind == mean) {
    double count = 1;
    for (const int64_t axis : axes) count *= static_cast<double>(x.shape()[static_cast<int>(axis)]);
    g = g / count;
  }
  return {sampan::expand(g, g.builder->ints({x.shape().begin(), x.shape().end()}))};
}

Kept Softmax::keeps(const Backward&) const { return {0, 1}; }

Values Softmax::gradient(const Backward& b) const {
  const Value y = b.out[0], g = b.gradient();
  return {y * (g - reduce(Reduce::sum, g * y, {-1}, true))};
}

Kept LayerNorm::keeps(const Backward&) const { return {3}; }

Values LayerNorm::gradient(const Backward& b) const {
  const auto mean = [](Value v) { return reduce(Reduce::mean, v, {-1}, true); };
  const Value g = b.gradient(), centred = b.in[0] - mean(b.in[0]);
  const Value inverse = unary(Unary::rsqrt, mean(centred * centred) + epsilon), normal = centred * inverse;
  const auto per_column = [&](Value v, Value like) {
    return reshape_like(sum_to(v, flatten(zeros_like(like), 0, -1)), like);
  };
  Values out(3);
  if (b.wants(0)) {
    const Value scaled = b.in.size() > 1 && b.in[1] ? g * flatten(b.in[1], 0, -1) : g;
    out[0] = (scaled - mean(scaled) - normal * mean(scaled * normal)) * inverse;
  }
  if (b.wants(1)) out[1] = per_column(g * normal, b.in[1]);
  if (b.wants(2)) out[2] = per_column(g, b.in[2]);
  return out;
}

}  // namespace sampan
