// The side of a choice that is not taken is kept finite, or its gradient would be 0 times infinity.
#include "ops/nn/activations.h"

#include "ops/math/formulas.h"

namespace sampan {

Value elu(Value x, double alpha, double width) {
  const Value below = where(binary(Binary::greater, x, 0), 0, x);
  return unary(Unary::relu, x) + unary(Unary::expm1, width == 1 ? below : below / width) * alpha;
}

Value softplus(Value x, double beta, double threshold) {
  const Value scaled = beta == 1 ? x : x * beta, is_straight = binary(Binary::greater, scaled, threshold);
  const Value smooth = unary(Unary::log1p, unary(Unary::exp, where(is_straight, 0, scaled)));
  return where(is_straight, x, beta == 1 ? smooth : smooth / beta);
}

Value mish(Value x, double threshold) { return x * unary(Unary::tanh, softplus(x, 1, threshold)); }

Value softsign(Value x) { return x / (unary(Unary::abs, x) + 1); }

Value hard_shrink(Value x, double threshold, bool keeps_edge) {
  return where(binary(keeps_edge ? Binary::less : Binary::less_equal, unary(Unary::abs, x), threshold), 0, x);
}

// The choice changes no value, but makes the gradient 0 at the threshold itself, as Paddle's is.
Value soft_shrink(Value x, double threshold) {
  return where(binary(Binary::less_equal, unary(Unary::abs, x), threshold), 0,
               x - unary(Unary::clamp, x, -threshold, threshold));
}

}  // namespace sampan
