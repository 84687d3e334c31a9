// Activations and other functions of single elements that are formulas in the basic ones.
#include <numbers>

#include "core/numbers.h"
#include "formats/translate.h"
#include "ops/infer.h"
#include "ops/math/formulas.h"
#include "ops/math/reduce.h"
#include "ops/nn/activations.h"
#include "ops/tensor/views.h"

namespace sampan::formats {
namespace {

using enum Binary::Kind;

Value either(Value a, Value b) { return binary(bitwise_or, a, b); }

void translate_elu(Site& op) { op.set(elu(op.input("x"), op.number("alpha", 1))); }

void translate_celu(Site& op) {
  const double alpha = op.number("alpha", 1);
  op.set(elu(op.input("x"), alpha, alpha));
}

void translate_selu(Site& op) {
  op.set(elu(op.input("x"), op.number("alpha", 1.6732632423543772)) * op.number("scale", 1.0507009873554805));
}

void translate_softsign(Site& op) { op.set(softsign(op.input("x"))); }
// At the threshold itself, Paddle 2.6 gives 0 and Paddle 3.3 gives x.
void translate_hardshrink(Site& op) {
  op.set(hard_shrink(op.input("x"), op.number("threshold", 0.5), !op.is_legacy()));
}
void translate_softshrink(Site& op) { op.set(soft_shrink(op.input("x"), op.number("threshold", 0.5))); }
void translate_tanh_shrink(Site& op) { op.set(op.input("x") - unary(Unary::tanh, op.input("x"))); }

void translate_hardtanh(Site& op) {
  op.set(unary(Unary::clamp, op.input("x"), op.number("t_min", 0), op.number("t_max", 24)));
}

void translate_thresholded_relu(Site& op) {
  const Value x = op.input("x");
  op.set(where(binary(greater, x, op.number("threshold", 1)), x, op.number("value", 0)));
}

void translate_logsigmoid(Site& op) { op.set(log_sigmoid(op.input("x"))); }

void translate_soft_relu(Site& op) {
  const double threshold = op.number("threshold", 40);
  op.set(-log_sigmoid(-unary(Unary::clamp, op.input("x"), -threshold, threshold)));
}

void translate_stanh(Site& op) {
  op.set(unary(Unary::tanh, op.input("x") * op.number("scale_a", 0.67)) * op.number("scale_b", 1.7159));
}

void translate_rrelu(Site& op) {
  require<UnsupportedError>(op.flag("is_test"),
                            "random slopes are for training; export the model after eval()");
  op.set(
      unary(Unary::leaky_relu, op.input("x"), (op.number("lower", 1. / 8) + op.number("upper", 1. / 3)) / 2));
}

void translate_swiglu(Site& op) {
  const Value x = op.input("x"), y = op.optional("y");
  const auto half = [&](int index) { return apply_op(Chunk{x.rank() - 1, 2, index}, {x}); };
  op.set(unary(Unary::silu, y ? x : half(0)) * (y ? y : half(1)));
}

// With an `eps` of 0, what lies outside [0, 1] gives NaN.
void translate_logit(Site& op) {
  const double margin = op.number("eps", 1e-6);
  const Value x = margin == 0 ? op.input("x") : unary(Unary::clamp, op.input("x"), margin, 1 - margin);
  op.set(unary(Unary::log, x / (1 - x)));
}

// A division, and in float64, so that powers of the base give whole numbers.
void translate_logarithm(Site& op) {
  const Value x = as_float(op.input("x"));
  const double unit = op.type() == "log2" ? std::numbers::ln2 : std::numbers::ln10;
  op.set(cast(unary(Unary::log, cast(x, DType::f64)) / unit, x.dtype()));
}

void translate_isnan(Site& op) { op.set(is_nan(op.input("x"))); }
void translate_isinf(Site& op) { op.set(is_infinite(op.input("x"))); }

void translate_isfinite(Site& op) { op.set(is_finite(op.input("x"))); }

// An operand, or else the text of a legacy attribute.
Value tolerance(const Site& op, std::string_view operand, std::string_view attribute,
                std::string_view fallback) {
  if (op.has(operand)) return op.scalar_value(operand, DType::f64);
  const std::optional<double> value = parse_number<double>(op.string(attribute, fallback));
  require(value.has_value(), "{} is not a number", attribute);
  return op.graph().scalar(DType::f64, *value);
}

void translate_isclose(Site& op) {
  const Value x = cast(op.input("x"), DType::f64), y = cast(op.input("y"), DType::f64);
  const Value room = tolerance(op, "absolute", "atol", "1e-8") +
                     tolerance(op, "relative", "rtol", "1e-5") * unary(Unary::abs, y);
  Value close = either(binary(equal, x, y), binary(less_equal, unary(Unary::abs, x - y), room));
  if (op.flag("equal_nan")) close = either(close, binary(bitwise_and, is_nan(x), is_nan(y)));
  op.set(op.type() == "allclose" ? reduce(Reduce::min, close, all_axes(close), false) : close);
}

// Old files give these ops an `axis` at which to align y, but Paddle's functions always set it to -1.
Value second_operand(const Site& op) {
  require<UnsupportedError>(op.integer("axis", -1) == -1, "an axis other than -1");
  return op.input("y");
}

// Like maximum and minimum, but a NaN loses.
void translate_fmax(Site& op) {
  const Value x = op.input("x"), y = second_operand(op);
  op.set(where(either(is_nan(y), binary(op.variant<Binary::Kind>(), x, y)), x, y));
}

void translate_heaviside(Site& op) {
  const Value x = op.input("x");
  op.set(where(binary(equal, x, 0), second_operand(op), cast(binary(greater, x, 0), x.dtype())));
}

void translate_copysign(Site& op) {
  const Value size = unary(Unary::abs, op.input("x")), y = as_float(op.input("y"));
  // The reciprocal shows the sign of a zero.
  const Value negative = either(binary(less, y, 0), binary(less, unary(Unary::reciprocal, y), 0));
  op.set(where(negative, -size, size));
}

void translate_lerp(Site& op) {
  const Value x = op.input("x");
  op.set(x + op.input("weight") * (op.input("y") - x));
}

void translate_shard_index(Site& op) {
  const Value x = op.input("x");
  const int64_t total = op.integer("index_num"), shards = op.integer("nshards");
  require(total > 0 && shards > 0, "{} indices cannot be cut into {} shards", total, shards);
  const int64_t size = (total - 1) / shards + 1;
  const Value width = scalar_like(x, static_cast<double>(size));
  op.set(where(binary(equal, x / width, op.number("shard_id")), binary(remainder, x, width),
               op.number("ignore_value", -1)));
}

// Winitzki's estimate, good to 2e-3, then Halley's method, which triples the digits in each round.
void translate_erfinv(Site& op) {
  constexpr double a = 0.147;
  const Value y = cast(op.input("x"), DType::f64), log = unary(Unary::log1p, -y * y);
  const Value t = log * 0.5 + 2 / (std::numbers::pi * a);
  const Value estimate = unary(Unary::sign, y) * unary(Unary::sqrt, unary(Unary::sqrt, t * t - log / a) - t);
  Value x = estimate;
  for (int round = 0; round < 3; ++round) {
    const Value step = (unary(Unary::erf, x) - y) * unary(Unary::exp, x * x) / (2 * std::numbers::inv_sqrtpi);
    x = x - step / (x * step + 1);
  }
  op.set(cast(where(is_infinite(estimate), estimate, x), op.input("x").dtype()));
}

// Reflected if x is negative, then moved up by 10, where the asymptotic series is good to 1e-13.
void translate_digamma(Site& op) {
  const Value given = cast(op.input("x"), DType::f64), reflected = binary(less, given, 0);
  const Value turn = (given - unary(Unary::floor, given)) * std::numbers::pi;
  Value x = where(reflected, 1 - given, given);
  Value sum = where(reflected, unary(Unary::reciprocal, unary(Unary::tan, turn)) * std::numbers::pi, 0);
  for (int step = 0; step < 10; ++step, x = x + 1) sum = sum + unary(Unary::reciprocal, x);
  const Value inverse = unary(Unary::reciprocal, x);
  Value series = scalar_like(x, 0);
  for (const double term : {1. / 132, -1. / 240, 1. / 252, -1. / 120, 1. / 12})
    series = (series + term) * inverse * inverse;
  op.set(cast(unary(Unary::log, x) - inverse * 0.5 - series - sum, op.input("x").dtype()));
}

// Products and quotients with powers of 2. A shift that is negative or too long moves every bit out.
void translate_shift(Site& op) {
  const DType dtype = op.input("x").dtype();
  require_integer(op.input("x").type(), "the input");
  const double bits = 8.0 * static_cast<double>(size_of(dtype));
  const Value x = cast(op.input("x"), DType::i64), given = cast(op.input("y"), DType::i64);
  const Value count = where(binary(less, given, 0), bits, binary(minimum, given, bits));
  const auto two_to = [&](Value n) { return binary(power, scalar_like(x, 2), n); };
  if (op.type() == "bitwise_left_shift") return op.set(cast(x * two_to(count), dtype));
  // In two halves, because 2^63 does not fit.
  const Value y = binary(floor_divide, binary(floor_divide, x, two_to(count / 2)), two_to(count - count / 2));
  op.set(cast(op.flag("is_arithmetic", true) ? y : binary(bitwise_and, y, two_to(bits - count) - 1), dtype));
}

void translate_trunc_divide(Site& op) { op.set(unary(Unary::trunc, op.input("x") / op.input("y"))); }

// No tensor is complex, so these change nothing.
void translate_real(Site& op) { op.set(op.input("x")); }

}  // namespace

Rules pointwise_rules() {
  return {
      {"elu", "elu", "x=X", translate_elu},
      {"celu", "celu", "x=X", translate_celu},
      {"selu", "selu", "x=X", translate_selu},
      {"softsign", "softsign", "x=X", translate_softsign},
      {"hard_shrink", "hardshrink", "x=X", translate_hardshrink},
      {"softshrink", "softshrink", "x=X ; threshold=lambda", translate_softshrink},
      {"tanh_shrink", "tanh_shrink", "x=X", translate_tanh_shrink},
      {"brelu", "hardtanh", "x=X", translate_hardtanh},
      {"relu_clipped", "", "x=X ; t_max=Relu_clipped_coef", translate_hardtanh},
      {"thresholded_relu", "thresholded_relu", "x=X", translate_thresholded_relu},
      {"logsigmoid", "logsigmoid", "x=X", translate_logsigmoid},
      {"soft_relu", "soft_relu", "x=X", translate_soft_relu},
      {"stanh", "stanh", "x=X", translate_stanh},
      {"rrelu", "rrelu", "x=X", translate_rrelu},
      {"", "swiglu", "x y", translate_swiglu},
      {"logit", "logit", "x=X", translate_logit},
      {"log2 log10", "log2 log10", "x=X", translate_logarithm},
      {"isnan_v2", "isnan", "x=X", translate_isnan},
      {"isinf_v2", "isinf", "x=X", translate_isinf},
      {"isfinite_v2", "isfinite", "x=X", translate_isfinite},
      {"isclose allclose", "isclose allclose", "x=Input y=Other relative=Rtol absolute=Atol ; rtol atol",
       translate_isclose},
      {"elementwise_fmax", "fmax", "x=X y=Y", translate_fmax, greater},
      {"elementwise_fmin", "fmin", "x=X y=Y", translate_fmax, less},
      {"elementwise_heaviside", "heaviside", "x=X y=Y", translate_heaviside},
      {"", "copysign", "x y", translate_copysign},
      {"lerp", "lerp", "x=X y=Y weight=Weight", translate_lerp},
      {"shard_index", "shard_index", "x=X", translate_shard_index},
      {"digamma", "digamma", "x=X", translate_digamma},
      {"erfinv", "erfinv", "x=X", translate_erfinv},
      {"", "bitwise_left_shift bitwise_right_shift", "x y ; is_arithmetic", translate_shift},
      {"", "trunc_divide", "x y", translate_trunc_divide},
      {"conj", "conj real", "x=X", translate_real},
  };
}

}  // namespace sampan::formats
