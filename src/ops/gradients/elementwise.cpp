// Gradients of unary and binary ops, casts and `where`. At kinks and ties they are Paddle's.
#include "ops/math/elementwise.h"

#include <numbers>

#include "ops/gradients/activation.h"
#include "ops/gradients/backward.h"
#include "ops/math/formulas.h"

namespace sampan {
namespace {

/// Whether the derivative is easier to tell from the result than from the argument.
bool reads_result(const Unary& f) {
  switch (f.kind) {
    case Unary::relu:
    case Unary::sigmoid:
    case Unary::tanh:
    case Unary::exp:
    case Unary::expm1:
    case Unary::sqrt:
    case Unary::rsqrt:
    case Unary::reciprocal:
    case Unary::tan: return true;
    default: return false;
  }
}

/// Whether it is a step function, whose derivative is 0.
bool is_flat(const Unary& f) {
  return f.kind == Unary::floor || f.kind == Unary::ceil || f.kind == Unary::round ||
         f.kind == Unary::round_even || f.kind == Unary::trunc || f.kind == Unary::sign;
}

Value line(Value x, double scale, double shift) { return unary(Unary::affine, x, scale, shift); }
Value square(Value x) { return unary(Unary::square, x); }
/// exp(scale * x^2)
Value bell(Value x, double scale) { return unary(Unary::exp, line(square(x), scale, 0)); }

Value is_between(Value x, double low, double high) {
  return binary(Binary::bitwise_and, binary(Binary::greater, x, low), binary(Binary::less, x, high));
}

/// The derivative of x * sigmoid(t), where `slope` is x times the derivative of t.
Value gated_derivative(Value t, Value slope) {
  const Value s = unary(Unary::sigmoid, t);
  return s * line(slope * line(s, -1, 1), 1, 1);
}

/// By six steps of digamma(x) = digamma(x + 1) - 1 / x and the asymptotic series, reflected for x below a
/// half.
Value digamma(Value x) {
  const Value is_low = binary(Binary::less, x, scalar_like(x, 0.5));
  const Value positive = where(is_low, line(x, -1, 1), x), far = positive + 6,
              r = unary(Unary::reciprocal, square(far));
  Value sum = unary(Unary::log, far) - unary(Unary::reciprocal, far * 2) -
              r * line(r * line(r * line(r, 1.0 / 240, -1.0 / 252), -1, -1.0 / 120), 1, 1.0 / 12);
  for (int i = 0; i < 6; ++i) sum = sum - unary(Unary::reciprocal, positive + i);
  return where(is_low,
               sum - unary(Unary::reciprocal, unary(Unary::tan, x * std::numbers::pi)) * std::numbers::pi,
               sum);
}

/// `v` is the argument, or the result if `reads_result`.
Value derivative(const Unary& f, Value v) {
  using std::numbers::inv_sqrtpi, std::numbers::sqrt2;
  switch (f.kind) {
    case Unary::relu: return cast(binary(Binary::greater, v, 0), v.dtype());
    case Unary::clamp: return cast(is_between(v, f.a, f.b), v.dtype());
    case Unary::leaky_relu: return where(binary(Binary::greater_equal, v, 0), 1, scalar_like(v, f.a));
    case Unary::hard_sigmoid: return where(is_between(line(v, f.a, f.b), 0, 1), scalar_like(v, f.a), 0);
    case Unary::hard_swish: {
      const Value ramp = line(v, f.a, f.b);
      return where(is_between(ramp, 0, 1), ramp + v * f.a, unary(Unary::clamp, ramp, 0, 1));
    }
    case Unary::sigmoid: return v * (1 - v);
    case Unary::tanh: return 1 - square(v);
    case Unary::silu: return gated_derivative(v, v);
    case Unary::gelu:
      return line(unary(Unary::erf, v / sqrt2), 0.5, 0.5) + v * bell(v, -0.5) * (inv_sqrtpi / sqrt2);
    case Unary::gelu_tanh: {
      const double c = 2 * sqrt2 * inv_sqrtpi;
      return gated_derivative(v * line(square(v), 0.044715 * c, c), v * line(square(v), 3 * 0.044715 * c, c));
    }
    case Unary::erf: return bell(v, -1) * (2 * inv_sqrtpi);
    case Unary::exp: return v;
    case Unary::expm1: return v + 1;
    case Unary::sqrt: return unary(Unary::reciprocal, v * 2);
    case Unary::rsqrt: return square(v) * v * -0.5;
    case Unary::abs: return unary(Unary::sign, v);
    case Unary::reciprocal: return -square(v);
    case Unary::square: return v * 2;
    case Unary::log: return unary(Unary::reciprocal, v);
    case Unary::log1p: return unary(Unary::reciprocal, v + 1);
    case Unary::sin: return unary(Unary::cos, v);
    case Unary::cos: return -unary(Unary::sin, v);
    case Unary::tan: return square(v) + 1;
    case Unary::asin: return unary(Unary::rsqrt, 1 - square(v));
    case Unary::acos: return -unary(Unary::rsqrt, 1 - square(v));
    case Unary::atan: return unary(Unary::reciprocal, square(v) + 1);
    case Unary::sinh: return unary(Unary::cosh, v);
    case Unary::cosh: return unary(Unary::sinh, v);
    case Unary::asinh: return unary(Unary::rsqrt, square(v) + 1);
    case Unary::acosh: return unary(Unary::rsqrt, square(v) - 1);
    case Unary::atanh: return unary(Unary::reciprocal, 1 - square(v));
    case Unary::lgamma: return digamma(v);
    default: fail<UnsupportedError>("{} has no gradient", f.describe());
  }
}

/// The gradient for one side of f(x, y), before the broadcast is undone.
Value side(Binary::Kind kind, bool is_left, Value x, Value y, Value g) {
  const auto only_if = [&](Binary::Kind test, Value a, Value b, Value value) {
    return where(binary(test, a, b), value, scalar_like(g, 0));
  };
  switch (kind) {
    case Binary::add: return g;
    case Binary::subtract: return is_left ? g : -g;
    case Binary::multiply: return g * (is_left ? y : x);
    case Binary::divide: return is_left ? g / y : -(g / y * (x / y));
    // At a tie each side gets half.
    case Binary::maximum:
    case Binary::minimum: {
      const Binary::Kind wins = (kind == Binary::maximum) == is_left ? Binary::greater : Binary::less;
      return only_if(wins, x, y, g) + only_if(Binary::equal, x, y, g * 0.5);
    }
    case Binary::prelu: {
      const Value is_positive = binary(Binary::greater, x, scalar_like(x, 0));
      return is_left ? where(is_positive, g, g * y) : where(is_positive, scalar_like(g, 0), g * x);
    }
    case Binary::power:
      if (is_left)
        return only_if(Binary::not_equal, y, scalar_like(y, 0), g * y * binary(Binary::power, x, y - 1));
      return only_if(Binary::not_equal, x, scalar_like(x, 0),
                     g * binary(Binary::power, x, y) * unary(Unary::log, x));
    case Binary::floor_divide: return zeros_like(g);
    case Binary::remainder: return is_left ? g : -(g * binary(Binary::floor_divide, x, y));
    case Binary::atan2: return g * (is_left ? y : -x) / (square(x) + square(y));
    default: fail<UnsupportedError>("{} has no gradient", Binary{kind}.describe());
  }
}

}  // namespace

Kept Unary::keeps(const Backward&) const {
  if (kind == affine || kind == negate || is_flat(*this)) return {};
  return reads_result(*this) ? Kept{0, 1} : Kept{1, 0};
}

Values Unary::gradient(const Backward& b) const {
  const Value g = b.gradient(), v = reads_result(*this) ? b.out[0] : b.in[0];
  if (kind == affine) return {line(g, a, 0)};
  if (kind == negate) return {line(g, -1, 0)};
  if (is_flat(*this)) return {zeros_like(g)};
  if (ActivationGradient::takes(kind) && g.dtype() == DType::f32)
    return {apply_op(ActivationGradient{*this}, {g, v})};
  return {g * derivative(*this, v)};
}

Kept Binary::keeps(const Backward& b) const {
  if (kind == add || kind == subtract || kind == floor_divide) return {};
  if (kind == multiply) return b.each_other();
  return {kind == divide && !b.wants(1) ? 2U : 3U};
}

Values Binary::gradient(const Backward& b) const {
  Values out(2);
  for (int i = 0; i < 2; ++i) {
    if (b.wants(i)) out[i] = sum_to(side(kind, i == 0, b.in[0], b.in[1], b.gradient()), b.in[i]);
  }
  return out;
}

Values Cast::gradient(const Backward& b) const { return {cast(b.gradient(), b.in[0].dtype())}; }

Values Where::gradient(const Backward& b) const {
  const Value g = b.gradient(), zero = scalar_like(g, 0);
  return {{},
          b.wants(1) ? sum_to(where(b.in[0], g, zero), b.in[1]) : Value{},
          b.wants(2) ? sum_to(where(b.in[0], zero, g), b.in[2]) : Value{}};
}

}  // namespace sampan
