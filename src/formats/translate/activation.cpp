// Functions of one tensor's elements.
#include "formats/translate/activation.h"

#include <cmath>

#include "formats/translate/layout.h"
#include "ops/math/elementwise.h"
#include "ops/nn/activations.h"
#include "ops/tensor/views.h"

namespace sampan::formats {
namespace {

/// x * clamp(x + offset, 0, threshold) / scale
Value hard_swish(Value x, double threshold, double scale, double offset) {
  require(threshold > 0, "the threshold is {}", threshold);
  const Value y = unary(Unary::hard_swish, x, 1 / threshold, offset / threshold);
  return threshold == scale ? y : y * (threshold / scale);
}

Value swish(Value x, double beta) {
  return beta == 1 ? unary(Unary::silu, x) : x * unary(Unary::sigmoid, x * beta);
}

Value prelu(const Site& op, Value x, std::string_view alpha_name, std::string_view mode_name) {
  enum { all, channel, element };
  const Layout layout(op);
  const Value alpha = op.input(alpha_name);
  switch (op.choice(mode_name, {"all", "channel", "element"})) {
    case all: return binary(Binary::prelu, x, reshape(alpha, Ints{}));
    case channel: return binary(Binary::prelu, x, layout.per_channel(alpha, x));
    default: return binary(Binary::prelu, x, alpha);
  }
}

void translate_plain(Site& op) { op.set(unary(op.variant<Unary::Kind>(), op.input("x"))); }

void translate_logical_not(Site& op) {
  op.set(unary(Unary::bitwise_not, cast(op.input("x"), DType::boolean)));
}

void translate_relu6(Site& op) { op.set(unary(Unary::clamp, op.input("x"), 0, op.number("threshold", 6))); }

void translate_leaky_relu(Site& op) {
  op.set(unary(Unary::leaky_relu, op.input("x"), op.number("alpha", 0.02)));
}

void translate_hard_sigmoid(Site& op) {
  op.set(unary(Unary::hard_sigmoid, op.input("x"), op.number("slope", 0.2), op.number("offset", 0.5)));
}

void translate_hard_swish(Site& op) {
  op.set(hard_swish(op.input("x"), op.number("threshold", 6), op.number("scale", 6), op.number("offset", 3)));
}

void translate_swish(Site& op) { op.set(swish(op.input("x"), op.number("beta", 1))); }

void translate_gelu(Site& op) {
  op.set(unary(op.flag("approximate") ? Unary::gelu_tanh : Unary::gelu, op.input("x")));
}

void translate_softplus(Site& op) {
  op.set(softplus(op.input("x"), op.number("beta", 1), op.number("threshold", 20)));
}

void translate_mish(Site& op) { op.set(mish(op.input("x"), op.number("threshold", 20))); }

void translate_prelu(Site& op) { op.set(prelu(op, op.input("x"), "alpha", "mode")); }

/// Halves go away from zero up to Paddle 2.6, and to the even number in Paddle 3.
void translate_round(Site& op) {
  const Value x = op.input("x");
  const Unary::Kind kind = op.is_legacy() ? Unary::round : Unary::round_even;
  const double decimals = op.number("decimals", 0), power = std::pow(10, std::abs(decimals));
  if (decimals == 0 || !is_float(x.dtype())) return op.set(unary(kind, x));
  op.set(decimals > 0 ? unary(kind, x * power) / power : unary(kind, x / power) * power);
}

}  // namespace

Value fused_activation(const Site& op, std::string_view attribute, Value x) {
  const std::string name = op.string(attribute);
  if (name.empty()) return op.flag("fuse_relu") ? unary(Unary::relu, x) : x;
  if (name == "relu") return unary(Unary::relu, x);
  if (name == "relu6")
    return unary(Unary::clamp, x, 0, op.number("fuse_brelu_threshold", op.number("alpha", 6)));
  if (name == "leaky_relu")
    return unary(Unary::leaky_relu, x, op.number("leaky_relu_alpha", op.number("alpha", 0.02)));
  if (name == "hard_swish") {
    return hard_swish(x, op.number("hard_swish_threshold", 6), op.number("hard_swish_scale", 6),
                      op.number("hard_swish_offset", 3));
  }
  if (name == "hard_sigmoid")
    return unary(Unary::hard_sigmoid, x, op.number("slope", 0.2), op.number("offset", 0.5));
  if (name == "prelu") return prelu(op, x, "Prelu_alpha", "prelu_mode");
  if (name == "swish") return swish(x, op.number("swish_scale", 1));
  if (name == "sigmoid") return unary(Unary::sigmoid, x);
  if (name == "tanh") return unary(Unary::tanh, x);
  if (name == "abs") return unary(Unary::abs, x);
  fail<UnsupportedError>("the fused activation \"{}\"", name);
}

Rules activation_rules() {
  const auto plain = [](std::string_view name, Unary::Kind kind) {
    return Rule{name, name, "x=X", translate_plain, kind};
  };
  return {
      plain("abs", Unary::abs),
      plain("acos", Unary::acos),
      plain("acosh", Unary::acosh),
      plain("asin", Unary::asin),
      plain("asinh", Unary::asinh),
      plain("atan", Unary::atan),
      plain("atanh", Unary::atanh),
      plain("bitwise_not", Unary::bitwise_not),
      plain("ceil", Unary::ceil),
      plain("cos", Unary::cos),
      plain("cosh", Unary::cosh),
      plain("erf", Unary::erf),
      plain("exp", Unary::exp),
      plain("expm1", Unary::expm1),
      plain("floor", Unary::floor),
      plain("log", Unary::log),
      plain("log1p", Unary::log1p),
      plain("reciprocal", Unary::reciprocal),
      plain("relu", Unary::relu),
      plain("rsqrt", Unary::rsqrt),
      plain("sigmoid", Unary::sigmoid),
      plain("sign", Unary::sign),
      plain("silu", Unary::silu),
      plain("sin", Unary::sin),
      plain("sinh", Unary::sinh),
      plain("sqrt", Unary::sqrt),
      plain("square", Unary::square),
      plain("tan", Unary::tan),
      plain("tanh", Unary::tanh),
      plain("trunc", Unary::trunc),
      {"lgamma", "lgamma gammaln", "x=X", translate_plain, Unary::lgamma},
      {"", "rint", "x", translate_plain, Unary::round_even},
      {"negative", "", "x=X", translate_plain, Unary::negate},
      {"logical_not", "logical_not", "x=X", translate_logical_not},
      {"round", "round", "x=X", translate_round},
      {"relu6", "relu6", "x=X", translate_relu6},
      {"leaky_relu", "leaky_relu", "x=X ; alpha=negative_slope", translate_leaky_relu},
      {"hard_sigmoid", "hardsigmoid", "x=X", translate_hard_sigmoid},
      {"hard_swish", "hardswish", "x=X", translate_hard_swish},
      {"swish", "swish", "x=X", translate_swish},
      {"gelu", "gelu", "x=X", translate_gelu},
      {"softplus", "softplus", "x=X", translate_softplus},
      {"mish", "mish", "x=X ; threshold=lambda", translate_mish},
      {"prelu", "prelu", "x=X alpha=Alpha", translate_prelu},
  };
}

}  // namespace sampan::formats
