#include "ops/math/formulas.h"

#include <cmath>
#include <numeric>

#include "ops/infer.h"
#include "ops/math/reduce.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/index.h"
#include "ops/tensor/views.h"

namespace sampan {

Value as_float(Value x) { return is_float(x.dtype()) ? x : cast(x, DType::f32); }

Value is_nan(Value x) { return binary(Binary::not_equal, x, x); }

Value is_infinite(Value x) {
  return binary(Binary::equal, unary(Unary::abs, as_float(x)), std::numeric_limits<double>::infinity());
}

Value is_finite(Value x) {
  return binary(Binary::less, unary(Unary::abs, as_float(x)), std::numeric_limits<double>::infinity());
}

Value log_sigmoid(Value x) {
  return binary(Binary::minimum, x, 0) - unary(Unary::log1p, unary(Unary::exp, -unary(Unary::abs, x)));
}

Ints all_axes(Value x) {
  Ints axes(x.rank());
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Value count_along(Value x, const Ints& axes) {
  return reduce(Reduce::product, gather(shape_of(x), x.builder->ints(sorted_axes(axes, x.rank())), 0), {0},
                false);
}

Value vector_norm(Value x, double p, const Ints& axes, bool keep_axes) {
  const auto sum = [&](Value terms) { return reduce(Reduce::sum, terms, axes, keep_axes); };
  if (p == 0) return sum(cast(cast(x, DType::boolean), x.dtype()));
  if (p == 2) return unary(Unary::sqrt, sum(unary(Unary::square, x)));
  const Value size = unary(Unary::abs, x);
  if (p == 1) return sum(size);
  if (std::isinf(p)) return reduce(p > 0 ? Reduce::max : Reduce::min, size, axes, keep_axes);
  return binary(Binary::power, sum(binary(Binary::power, size, p)), 1 / p);
}

Value variance(Value x, const Ints& axes, double correction, bool keep_axes) {
  const Value squares = unary(Unary::square, x - reduce(Reduce::mean, x, axes, true));
  const Value freedom = unary(Unary::relu, cast(count_along(x, axes), x.dtype()) - correction);
  return reduce(Reduce::sum, squares, axes, keep_axes) / freedom;
}

Value log_sum_exp(Value x, const Ints& axes, bool keep_axes) {
  Value top = reduce(Reduce::max, x, axes, true);
  top = where(is_infinite(top), 0, top);
  const Value result = unary(Unary::log, reduce(Reduce::sum, unary(Unary::exp, x - top), axes, true)) + top;
  return keep_axes ? result : squeeze(result, axes);
}

}  // namespace sampan
