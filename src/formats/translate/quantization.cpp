// Paddle's quantize and dequantize ops. A scale S in a file is the largest magnitude, and the step is S / Q,
// where Q is the largest integer. Paddle holds the integers as floats, and so do the ops between.
#include "formats/import/scales.h"
#include "formats/import/site.h"
#include "formats/translate/layout.h"
#include "ops/math/elementwise.h"
#include "ops/math/quantize.h"
#include "ops/math/reduce.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/index.h"
#include "ops/tensor/views.h"

namespace sampan::formats {
namespace {

int32_t largest_integer(int64_t bits) {
  require<UnsupportedError>(bits >= 2 && bits <= 24, "quantization to {} bits", bits);
  return (1 << (bits - 1)) - 1;
}

/// 0-d if it is one number, else a vector.
Value as_scale(Value scale) {
  return cast(reshape(scale, scale.shape().count() == 1 ? Ints{} : Ints{-1}), DType::f32);
}

int channel_axis(const Site& op, Value x, Value scale) {
  const int64_t axis = op.integer("quant_axis", 0);
  return scale.rank() == 0 ? 0 : wrap_axis(axis, x.rank());
}

/// The op's `round_type` is 0 for halves to even, or 1 for halves away from zero and a symmetric range.
Value quantize(const Site& op, Value x, Value scale, int32_t low, int32_t high, int default_rounding) {
  const bool to_even = op.integer("round_type", default_rounding) == 0;
  // Paddle guards against a scale of zero in this way.
  const Value guarded =
      where(binary(Binary::less_equal, scale, scalar_like(scale, 1e-30)), scale + 1e-6, scale);
  const Quantize rule{channel_axis(op, x, scale), to_even ? low : -high, high, to_even};
  return apply_op(rule, {x, unary(Unary::reciprocal, guarded) * high});
}

Value dequantize(const Site& op, Value integers, Value step) {
  return apply_op(Dequantize{channel_axis(op, integers, step)}, {integers, step});
}

Value as_floats(Value integers) {
  return apply_op(Dequantize{}, {integers, integers.builder->scalar(DType::f32, 1)});
}

/// The stored scale; or, for the ops that have none, the one measured from `x`.
Value fake_scale(const Site& op, Value x) {
  if (const Value stored = op.optional("scale")) return as_scale(stored);
  const bool per_channel = op.type().find("channel_wise") != std::string_view::npos;
  const int kept = per_channel ? wrap_axis(op.integer("quant_axis", 0), x.rank()) : -1;
  Ints axes;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (axis != kept) axes.push_back(axis);
  }
  return reduce(Reduce::max, unary(Unary::abs, x), axes, false);
}

/// The variant says whether the op dequantizes again.
void translate_fake_quantize(Site& op) {
  const Value x = op.input("x"), scale = fake_scale(op, x);
  const int32_t high = largest_integer(op.integer("bit_length", 8));
  const Value integers = quantize(op, x, scale, -high - 1, high, 1);
  op.set(op.variant<bool>() ? dequantize(op, integers, scale / high) : as_floats(integers));
  if (!op.has("scale")) op.set(1, scale);
}

/// After a product of integers, the scaling is a plain multiplication, which can be folded into its weights.
Value rescale(Value x, Value step, int axis) {
  if (!is_float(x.dtype()) || x.type().value.defined()) return apply_op(Dequantize{axis}, {x, step});
  return x * (step.rank() == 0 ? step : along_axis(step, axis, x.rank()));
}

void translate_fake_dequantize(Site& op) {
  op.set(rescale(op.input("x"), as_scale(op.input("scale")) / op.number("max_range"), 0));
}

/// One scale is the weights'. With a second, the activation's, x is the product of the two.
void translate_channel_dequantize(Site& op) {
  const Value x = op.input("x");
  const Values scales = op.list("scales");
  const Ints bits = op.ints("quant_bits", {8});
  require((scales.size() == 1 || scales.size() == 2) && bits.size() >= scales.size(),
          "there are {} scales, with the bits {}", scales.size(), bits);
  Value step = as_scale(scales[0]) / largest_integer(bits[0]);
  if (scales.size() == 2) step = step * (as_scale(scales[1]) / largest_integer(bits[1]));
  const int64_t axis = scales.size() == 1 ? op.integer("quant_axis", 0) : op.integer("x_num_col_dims", 1);
  op.set(rescale(x, step, wrap_axis(axis, x.rank())));
}

/// A code from 0 up stands for an entry of the table, and one below for the negative of entry code + 128.
void translate_dequantize_log(Site& op) {
  const Value table = reshape(op.input("table"), Ints{-1}), codes = cast(op.input("x"), DType::i64);
  op.set(gather(concat({-table, table}, 0), codes + 128, 0));
}

int32_t linear_high(const Site& op) {
  const int64_t high = op.integer("qmax", largest_integer(op.integer("bit_length", 8)));
  // These are the largest numbers of the two float8 formats.
  require<UnsupportedError>(high != 448 && high != 57344, "quantization to float8");
  require(high > 0 && high < 1 << 24, "qmax is {}", high);
  return static_cast<int32_t>(high);
}

// Paddle's CPU kernels never read the zero point.
void translate_quantize_linear(Site& op) {
  const Value x = op.input("x");
  if (op.flag("only_observer")) return op.set(x);
  const int32_t high = linear_high(op);
  const int64_t low = op.integer("qmin", -high - 1);
  require(low <= 0 && low >= -(1 << 24), "qmin is {}", low);
  op.set(quantize(op, x, as_scale(op.input("scale")), static_cast<int32_t>(low), high, 0));
}

void translate_dequantize_linear(Site& op) {
  const Value x = op.input("x");
  op.set(op.flag("only_observer") ? x : dequantize(op, x, as_scale(op.input("scale")) / linear_high(op)));
}

void translate_observer(Site& op) { op.set(op.input("x")); }

/// Lite's conversion between the precisions of two kernels, named by an alias such as `fp32_to_int8`.
void translate_calib(Site& op) {
  const Value x = op.input("x");
  const std::string_view alias = LiteKernel(op.state().operation).alias;
  const auto step = [&] { return convert<float>(op.number("scale")); };
  if (alias.ends_with("_to_int8")) return op.set(quantize_as_lite(cast(x, DType::f32), step()));
  if (alias.starts_with("int8_to_fp"))
    return op.set(apply_op(Dequantize{}, {x, op.graph().scalar(DType::f32, step())}));
  if (alias.ends_with("_to_int32")) return op.set(cast(x, DType::i32));
  if (alias.ends_with("_to_int64")) return op.set(cast(x, DType::i64));
  require<UnsupportedError>(alias.ends_with("_to_fp32") || alias.ends_with("_to_fp16"),
                            "the conversion \"{}\"", shown(alias));
  op.set(cast(x, DType::f32));
}

}  // namespace

Rules quantization_rules() {
  constexpr std::string_view fake =
      "x=X scale=InScale accum=InAccum state=InState ; Iter window_size moving_rate -> Out OutScale";
  constexpr std::string_view quantizers =
      "fake_quantize_abs_max fake_channel_wise_quantize_abs_max fake_quantize_range_abs_max "
      "fake_quantize_moving_average_abs_max";
  constexpr std::string_view round_trips =
      "fake_quantize_dequantize_abs_max fake_channel_wise_quantize_dequantize_abs_max "
      "fake_quantize_dequantize_moving_average_abs_max";
  constexpr std::string_view linear =
      "x=X scale=Scale zero=ZeroPoint accum=InAccum state=InState ; quant_axis round_type qmin qmax "
      "moving_rate -> Y";
  return {
      {quantizers, quantizers, fake, translate_fake_quantize, false},
      {round_trips, round_trips, fake, translate_fake_quantize, true},
      {"fake_dequantize_max_abs dequantize_abs_max", "fake_dequantize_max_abs dequantize_abs_max",
       "x=X scale=Scale", translate_fake_dequantize},
      {"fake_channel_wise_dequantize_max_abs", "fake_channel_wise_dequantize_max_abs",
       "x=X scales=Scales ; quant_axis x_num_col_dims", translate_channel_dequantize},
      {"dequantize_log", "dequantize_log", "x=X table=Dict", translate_dequantize_log},
      {"quantize_linear", "quantize_linear", linear, translate_quantize_linear},
      {"dequantize_linear", "dequantize_linear", linear, translate_dequantize_linear},
      {"moving_average_abs_max_scale", "moving_average_abs_max_scale",
       "x=X accum=InAccum state=InState ; moving_rate", translate_observer},
      {"calib calib_once calib_inplace", "", "x=Input ; scale", translate_calib},
  };
}

}  // namespace sampan::formats
