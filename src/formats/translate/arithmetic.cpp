// Arithmetic, comparisons and logic between tensors, and between a tensor and numbers.
#include <algorithm>

#include "formats/translate/activation.h"
#include "ops/math/elementwise.h"
#include "ops/tensor/views.h"

namespace sampan::formats {
namespace {

/// The legacy `axis` is where the first axis of the operand with fewer axes lies among those of the other.
Value aligned(Value lesser, int rank, int64_t axis) {
  if (axis == -1 || lesser.rank() == 0) return lesser;
  if (axis < 0) axis += rank - lesser.rank() + 1;
  require(axis >= 0 && axis < rank, "axis {} is out of range for {} axes", axis, rank);
  // Paddle 1 drops trailing axes of size 1 that do not fit.
  while (axis + lesser.rank() > rank) lesser = squeeze(lesser, {-1});
  Ints added;
  for (int64_t place = lesser.rank(); place < rank - axis; ++place) added.push_back(place);
  return added.empty() ? lesser : unsqueeze(lesser, added);
}

Value combine(const Site& op, Value x, Value y) {
  const int64_t axis = op.integer("axis", -1);
  if (x.rank() > y.rank()) y = aligned(y, x.rank(), axis);
  if (y.rank() > x.rank()) x = aligned(x, y.rank(), axis);
  const DType dtype = std::max(x.dtype(), y.dtype());
  return binary(op.variant<Binary::Kind>(), cast(x, dtype), cast(y, dtype));
}

void translate_binary(Site& op) {
  op.set(fused_activation(op, "act_type", combine(op, op.input("x"), op.input("y"))));
}

void translate_logical(Site& op) {
  op.set(combine(op, cast(op.input("x"), DType::boolean), cast(op.input("y"), DType::boolean)));
}

Value scaled(const Site& op, Value x) {
  const bool bias_last = op.flag("bias_after_scale", true);
  if (is_float(x.dtype()) && (op.is_known("scale") || !op.has("scale"))) {
    const double scale = op.number("scale", 1), bias = op.number("bias", 0);
    if (scale == 1 && bias == 0) return x;
    if (bias_last) return unary(Unary::affine, x, scale, bias);
    return unary(Unary::affine, bias == 0 ? x : unary(Unary::affine, x, 1, bias), scale, 0);
  }
  const Value scale = op.scalar_value("scale", x.dtype(), 1), bias = op.scalar_value("bias", x.dtype(), 0);
  const auto times_scale = [&](Value value) { return scale.type().scalar() == 1.0 ? value : value * scale; };
  const auto plus_bias = [&](Value value) { return bias.type().scalar() == 0.0 ? value : value + bias; };
  return bias_last ? plus_bias(times_scale(x)) : times_scale(plus_bias(x));
}

void translate_scale(Site& op) {
  Value y = fused_activation(op, "activation_type", scaled(op, op.input("x")));
  // Lite merges a second scale, after the activation, into the first.
  if (op.flag("fuse_scaleact")) y = unary(Unary::affine, y, op.number("scale1"), op.number("bias1"));
  op.set(y);
}

void translate_increment(Site& op) {
  const Value x = op.input("x");
  op.set(x + op.scalar_value("step", x.dtype(), 1));
}

void translate_pow(Site& op) {
  const Value x = op.input("x"), exponent = op.scalar_value("y", x.dtype(), 1);
  op.set(exponent.type().scalar() == 2.0 ? unary(Unary::square, x) : binary(Binary::power, x, exponent));
}

void translate_clip(Site& op) {
  const Value x = op.input("x");
  constexpr double open = std::numeric_limits<float>::max();
  const Value low = op.scalar_value("min", x.dtype(), -open), high = op.scalar_value("max", x.dtype(), open);
  const std::optional<double> known_low = low.type().scalar(), known_high = high.type().scalar();
  if (is_float(x.dtype()) && known_low && known_high)
    return op.set(unary(Unary::clamp, x, *known_low, *known_high));
  op.set(binary(Binary::minimum, binary(Binary::maximum, x, low), high));
}

void translate_add_all(Site& op) {
  Value total;
  for (const Value term : op.list("x")) total = total ? total + term : term;
  op.set(total);
}

void translate_cast(Site& op) {
  const Value x = op.input("x");
  op.set(cast(x, op.dtype("dtype", x.dtype())));
}

void translate_where(Site& op) { op.set(where(op.input("condition"), op.input("x"), op.input("y"))); }

}  // namespace

Rules arithmetic_rules() {
  const auto pair = [](std::string_view legacy, std::string_view pir, Binary::Kind kind) {
    return Rule{legacy, pir, "x=X|X1 y=Y|X2 ; x_data_format y_data_format", translate_binary, kind};
  };
  const auto same = [&](std::string_view name, Binary::Kind kind) { return pair(name, name, kind); };
  return {
      pair("elementwise_add fusion_elementwise_add_activation", "add", Binary::add),
      pair("elementwise_sub fusion_elementwise_sub_activation", "subtract", Binary::subtract),
      pair("elementwise_mul fusion_elementwise_mul_activation", "multiply", Binary::multiply),
      pair("elementwise_div fusion_elementwise_div_activation", "divide", Binary::divide),
      pair("elementwise_max fusion_elementwise_max_activation", "maximum", Binary::maximum),
      pair("elementwise_min fusion_elementwise_min_activation", "minimum", Binary::minimum),
      pair("elementwise_pow", "elementwise_pow", Binary::power),
      pair("elementwise_mod", "remainder", Binary::remainder),
      pair("elementwise_floordiv", "floor_divide", Binary::floor_divide),
      same("atan2", Binary::atan2),
      same("bitwise_and", Binary::bitwise_and),
      same("bitwise_or", Binary::bitwise_or),
      same("bitwise_xor", Binary::bitwise_xor),
      same("equal", Binary::equal),
      same("not_equal", Binary::not_equal),
      same("less_than", Binary::less),
      same("less_equal", Binary::less_equal),
      same("greater_than", Binary::greater),
      same("greater_equal", Binary::greater_equal),
      {"logical_and", "logical_and", "x=X y=Y", translate_logical, Binary::bitwise_and},
      {"logical_or", "logical_or", "x=X y=Y", translate_logical, Binary::bitwise_or},
      {"logical_xor", "logical_xor", "x=X y=Y", translate_logical, Binary::bitwise_xor},
      {"scale", "scale", "x=X scale=ScaleTensor", translate_scale},
      {"increment", "increment", "x=X ; step=value", translate_increment},
      {"pow", "pow", "x=X y=FactorTensor|factor", translate_pow},
      {"clip", "clip", "x=X min=Min max=Max", translate_clip},
      {"sum", "add_n", "x=X", translate_add_all},
      {"cast", "cast", "x=X ; dtype=out_dtype in_dtype", translate_cast},
      {"where", "where", "condition=Condition x=X y=Y", translate_where},
  };
}

}  // namespace sampan::formats
