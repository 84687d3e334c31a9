// Elementwise arithmetic, reductions and products.
#include <algorithm>
#include <cmath>

#include "eager/functions/tables.h"
#include "ops/math/formulas.h"
#include "ops/math/matmul.h"
#include "ops/math/reduce.h"
#include "ops/tensor/views.h"

namespace sampan::eager {
namespace {

template <Unary::Kind kind>
Values of_floats(const Arguments& a) {
  static const Op op = Unary{kind};
  return apply_all(op, {as_float(a(0))});
}

template <Unary::Kind kind>
Values of_numbers(const Arguments& a) {
  return {unary(kind, a(0))};
}

template <Binary::Kind kind>
Values of_two(const Arguments& a) {
  return {arithmetic(kind, a(0), a(1))};
}

template <Binary::Kind kind>
Values of_truths(const Arguments& a) {
  return {binary(kind, cast(a(0), DType::boolean), cast(a(1), DType::boolean))};
}

/// No axes, or None, are all of them.
Value folded(Reduce::Kind kind, Value x, const Argument& axis, bool keep) {
  if (x.rank() == 0) return squeeze(reduce(kind, unsqueeze(x, {0}), {0}, true), {0});
  return reduce(kind, x, axis.ints.empty() ? all_axes(x) : axis.ints, keep);
}

Value widened_for_sum(Value x, const Argument& dtype) {
  return cast(x, dtype.dtype_or(is_float(x.dtype()) ? x.dtype() : DType::i64));
}

template <bool largest>
Values arg_extreme(const Arguments& a) {
  const Value x = a[1] && a(0).rank() > 0 ? a(0) : reshape(a(0), {-1});
  Value places =
      apply_op(ArgExtreme{a[1] ? a[1].axis_of(x) : 0, largest, a[1] && a[2].flag() && a(0).rank() > 0}, {x});
  if (!a[1] && a[2].flag()) places = reshape(places, Ints(a(0).rank(), 1));
  return {cast(places, a[3].dtype)};
}

Values clip(const Arguments& a) {
  Value x = a(0);
  const bool has_gradient = a.session().settings().records && a.session().leave(x)->requires_grad;
  if (is_float(x.dtype()) && !has_gradient && (!a[1] || a[1].is_number) && (!a[2] || a[2].is_number))
    return {unary(Unary::clamp, x, a[1] ? a[1].number : -INFINITY, a[2] ? a[2].number : INFINITY)};
  // Unlike a clamp's, this gradient is 1 at the bounds too, as Paddle's is.
  for (const int side : {1, 2}) {
    Value bound = a(side);
    if (!bound) continue;
    promote(x, bound);
    x = where(binary(side == 1 ? Binary::less : Binary::greater, x, bound), bound, x);
  }
  return {x};
}

template <int base>
Values logarithm(const Arguments& a) {
  // In float64, so that the base's powers give whole numbers.
  const Value x = as_float(a(0));
  return {cast(unary(Unary::log, cast(x, DType::f64)) / std::log(base), x.dtype())};
}

Values dot(const Arguments& a) {
  require(a(0).rank() == a(1).rank() && (a(0).rank() == 1 || a(0).rank() == 2) &&
              std::equal(a(0).shape().begin(), a(0).shape().end(), a(1).shape().begin(), may_equal),
          "x and y must be vectors, or batches of them, of one shape");
  return {reduce(Reduce::sum, arithmetic(Binary::multiply, a(0), a(1)), {-1}, false)};
}

Values scale(const Arguments& a) {
  const double factor = a[1].number, shift = a[3].flag() ? a[2].number : a[2].number * factor;
  return {is_float(a(0).dtype()) ? unary(Unary::affine, a(0), factor, shift) : a(0) * factor + shift};
}

constexpr auto method = Function::method, in_place = Function::in_place;

constexpr Function table[] = {
    {"add(x: Operand, y: Operand) -> Tensor", "x + y.", of_two<Binary::add>, in_place},
    {"subtract(x: Operand, y: Operand) -> Tensor", "x - y.", of_two<Binary::subtract>, in_place},
    {"multiply(x: Operand, y: Operand) -> Tensor", "x * y.", of_two<Binary::multiply>, in_place},
    {"divide(x: Operand, y: Operand) -> Tensor", "x / y, in floats.", of_two<Binary::divide>, in_place},
    {"floor_divide(x: Operand, y: Operand) -> Tensor", "x / y, rounded down.", of_two<Binary::floor_divide>,
     method},
    {"remainder(x: Operand, y: Operand) -> Tensor", "x % y, with the sign of y.", of_two<Binary::remainder>,
     method},
    {"mod(x: Operand, y: Operand) -> Tensor", "The same as remainder.", of_two<Binary::remainder>, method},
    {"pow(x: Operand, y: Operand) -> Tensor", "x to the power y.", of_two<Binary::power>, method},
    {"maximum(x: Operand, y: Operand) -> Tensor", "The larger of x and y.", of_two<Binary::maximum>, method},
    {"minimum(x: Operand, y: Operand) -> Tensor", "The smaller of x and y.", of_two<Binary::minimum>, method},
    {"atan2(x: Operand, y: Operand) -> Tensor", "The angle whose tangent is x / y.", of_two<Binary::atan2>,
     method},
    {"equal(x: Operand, y: Operand) -> Tensor", "x == y.", of_two<Binary::equal>, method},
    {"not_equal(x: Operand, y: Operand) -> Tensor", "x != y.", of_two<Binary::not_equal>, method},
    {"less_than(x: Operand, y: Operand) -> Tensor", "x < y.", of_two<Binary::less>, method},
    {"less_equal(x: Operand, y: Operand) -> Tensor", "x <= y.", of_two<Binary::less_equal>, method},
    {"greater_than(x: Operand, y: Operand) -> Tensor", "x > y.", of_two<Binary::greater>, method},
    {"greater_equal(x: Operand, y: Operand) -> Tensor", "x >= y.", of_two<Binary::greater_equal>, method},
    {"bitwise_and(x: Operand, y: Operand) -> Tensor", "x & y.", of_two<Binary::bitwise_and>, method},
    {"bitwise_or(x: Operand, y: Operand) -> Tensor", "x | y.", of_two<Binary::bitwise_or>, method},
    {"bitwise_xor(x: Operand, y: Operand) -> Tensor", "x ^ y.", of_two<Binary::bitwise_xor>, method},
    {"bitwise_not(x: Tensor) -> Tensor", "~x.", of_numbers<Unary::bitwise_not>, method},
    {"logical_and(x: Operand, y: Operand) -> Tensor", "Whether both are true.",
     of_truths<Binary::bitwise_and>, method},
    {"logical_or(x: Operand, y: Operand) -> Tensor", "Whether either is true.", of_truths<Binary::bitwise_or>,
     method},
    {"logical_xor(x: Operand, y: Operand) -> Tensor", "Whether just one is true.",
     of_truths<Binary::bitwise_xor>, method},
    {"logical_not(x: Tensor) -> Tensor", "Whether x is false.",
     [](const Arguments& a) { return Values{unary(Unary::bitwise_not, cast(a(0), DType::boolean))}; },
     method},
    {"where(condition: Tensor, x: Operand, y: Operand) -> Tensor", "x where the condition holds, else y.",
     [](const Arguments& a) {
       Value x = a(1), y = a(2);
       promote(x, y);
       return Values{where(a(0), x, y)};
     },
     method},

    {"neg(x: Tensor) -> Tensor", "-x.", of_numbers<Unary::negate>, method},
    {"abs(x: Tensor) -> Tensor", "|x|.", of_numbers<Unary::abs>, method},
    {"sign(x: Tensor) -> Tensor", "-1, 0 or 1.", of_numbers<Unary::sign>, method},
    {"square(x: Tensor) -> Tensor", "x * x.", of_numbers<Unary::square>, method},
    {"floor(x: Tensor) -> Tensor", "x rounded down.", of_numbers<Unary::floor>, method},
    {"ceil(x: Tensor) -> Tensor", "x rounded up.", of_numbers<Unary::ceil>, method},
    {"round(x: Tensor) -> Tensor", "The nearest whole number, halves to even.", of_numbers<Unary::round_even>,
     method},
    {"trunc(input: Tensor) -> Tensor", "The input rounded towards zero.", of_numbers<Unary::trunc>, method},
    {"sqrt(x: Tensor) -> Tensor", "The square root.", of_floats<Unary::sqrt>, in_place},
    {"rsqrt(x: Tensor) -> Tensor", "1 / sqrt(x).", of_floats<Unary::rsqrt>, method},
    {"reciprocal(x: Tensor) -> Tensor", "1 / x.", of_floats<Unary::reciprocal>, method},
    {"exp(x: Tensor) -> Tensor", "e to the power x.", of_floats<Unary::exp>, in_place},
    {"expm1(x: Tensor) -> Tensor", "exp(x) - 1, exact near 0.", of_floats<Unary::expm1>, method},
    {"log(x: Tensor) -> Tensor", "The natural logarithm.", of_floats<Unary::log>, method},
    {"log2(x: Tensor) -> Tensor", "The logarithm to the base 2.", logarithm<2>, method},
    {"log10(x: Tensor) -> Tensor", "The logarithm to the base 10.", logarithm<10>, method},
    {"log1p(x: Tensor) -> Tensor", "log(1 + x), exact near 0.", of_floats<Unary::log1p>, method},
    {"erf(x: Tensor) -> Tensor", "The error function.", of_floats<Unary::erf>, method},
    {"lgamma(x: Tensor) -> Tensor", "The logarithm of |gamma(x)|.", of_floats<Unary::lgamma>, method},
    {"sin(x: Tensor) -> Tensor", "The sine.", of_floats<Unary::sin>, method},
    {"cos(x: Tensor) -> Tensor", "The cosine.", of_floats<Unary::cos>, method},
    {"tan(x: Tensor) -> Tensor", "The tangent.", of_floats<Unary::tan>, method},
    {"asin(x: Tensor) -> Tensor", "The inverse sine.", of_floats<Unary::asin>, method},
    {"acos(x: Tensor) -> Tensor", "The inverse cosine.", of_floats<Unary::acos>, method},
    {"atan(x: Tensor) -> Tensor", "The inverse tangent.", of_floats<Unary::atan>, method},
    {"sinh(x: Tensor) -> Tensor", "The hyperbolic sine.", of_floats<Unary::sinh>, method},
    {"cosh(x: Tensor) -> Tensor", "The hyperbolic cosine.", of_floats<Unary::cosh>, method},
    {"tanh(x: Tensor) -> Tensor", "The hyperbolic tangent.", of_floats<Unary::tanh>, in_place},
    {"asinh(x: Tensor) -> Tensor", "The inverse hyperbolic sine.", of_floats<Unary::asinh>, method},
    {"acosh(x: Tensor) -> Tensor", "The inverse hyperbolic cosine.", of_floats<Unary::acosh>, method},
    {"atanh(x: Tensor) -> Tensor", "The inverse hyperbolic tangent.", of_floats<Unary::atanh>, method},
    {"relu(x: Tensor) -> Tensor", "max(x, 0).", of_floats<Unary::relu>},
    {"sigmoid(x: Tensor) -> Tensor", "1 / (1 + exp(-x)).", of_floats<Unary::sigmoid>, method},
    {"silu(x: Tensor) -> Tensor", "x * sigmoid(x).", of_floats<Unary::silu>},
    {"swish(x: Tensor) -> Tensor", "x * sigmoid(x).", of_floats<Unary::silu>},
    {"clip(x: Operand, min: Operand = None, max: Operand = None) -> Tensor", "x held between two bounds.",
     clip, in_place},
    {"scale(x: Tensor, scale: float = 1.0, bias: float = 0.0, bias_after_scale: bool = True) -> Tensor",
     "x * scale + bias, or (x + bias) * scale.", scale, in_place},

    {"sum(x: Tensor, axis: Ints = None, dtype: DType = None, keepdim: bool = False) -> Tensor",
     "The sum along some axes, or all. Integers add up as int64.",
     [](const Arguments& a) {
       return Values{folded(Reduce::sum, widened_for_sum(a(0), a[2]), a[1], a[3].flag())};
     },
     method},
    {"mean(x: Tensor, axis: Ints = None, keepdim: bool = False, *, dtype: DType = None) -> Tensor",
     "The mean along some axes, or all.",
     [](const Arguments& a) {
       require(!a[3] || is_float(a[3].dtype), "'dtype' must be a float's, not {}", a[3].dtype);
       return Values{folded(Reduce::mean, a[3] ? cast(a(0), a[3].dtype) : as_float(a(0)), a[1], a[2].flag())};
     },
     method},
    {"prod(x: Tensor, axis: Ints = None, keepdim: bool = False, dtype: DType = None) -> Tensor",
     "The product along some axes, or all.",
     [](const Arguments& a) {
       return Values{folded(Reduce::product, cast(a(0), a[3].dtype_or(a(0).dtype())), a[1], a[2].flag())};
     },
     method},
    {"max(x: Tensor, axis: Ints = None, keepdim: bool = False) -> Tensor",
     "The largest element along some axes, or all.",
     [](const Arguments& a) { return Values{folded(Reduce::max, a(0), a[1], a[2].flag())}; }, method},
    {"min(x: Tensor, axis: Ints = None, keepdim: bool = False) -> Tensor",
     "The smallest element along some axes, or all.",
     [](const Arguments& a) { return Values{folded(Reduce::min, a(0), a[1], a[2].flag())}; }, method},
    {"any(x: Tensor, axis: Ints = None, keepdim: bool = False) -> Tensor", "Whether any element is true.",
     [](const Arguments& a) {
       return Values{folded(Reduce::max, cast(a(0), DType::boolean), a[1], a[2].flag())};
     },
     method},
    {"all(x: Tensor, axis: Ints = None, keepdim: bool = False) -> Tensor", "Whether every element is true.",
     [](const Arguments& a) {
       return Values{folded(Reduce::min, cast(a(0), DType::boolean), a[1], a[2].flag())};
     },
     method},
    {"argmax(x: Tensor, axis: int = None, keepdim: bool = False, dtype: DType = 'int64') -> Tensor",
     "The first place of the largest element.", arg_extreme<true>, method},
    {"argmin(x: Tensor, axis: int = None, keepdim: bool = False, dtype: DType = 'int64') -> Tensor",
     "The first place of the smallest element.", arg_extreme<false>, method},

    {"matmul(x: Tensor, y: Tensor, transpose_x: bool = False, transpose_y: bool = False) -> Tensor",
     "The matrix product, by NumPy's rules.",
     [](const Arguments& a) { return Values{matmul(a(0), a(1), a[2].flag(), a[3].flag())}; }, method},
    {"mm(input: Tensor, mat2: Tensor) -> Tensor", "The same as matmul.",
     [](const Arguments& a) { return Values{matmul(a(0), a(1))}; }, method},
    {"dot(x: Tensor, y: Tensor) -> Tensor", "The sum of x * y along the last axis.", dot, method},
};

}  // namespace

Functions math_functions() { return table; }

}  // namespace sampan::eager
