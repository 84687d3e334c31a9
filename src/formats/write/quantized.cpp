// Quantize and Dequantize, as Paddle's `fake_` ops, which hold whole numbers as floats. Its newer
// `quantize_linear` would not do: Paddle 3's predictor deletes that op, and its kernel never reads the zero
// point.
#include <algorithm>
#include <bit>

#include "formats/write/exporter.h"
#include "ops/math/elementwise.h"
#include "ops/math/quantize.h"
#include "ops/tensor/views.h"

namespace sampan::formats::writing {
namespace {

/// A scale or a zero, shaped to broadcast against the first input. A zero that changes nothing is absent.
Value aligned(const Task& task, int input, int axis) {
  const Value given = task.optional(input);
  if (!given) return {};
  if (const Tensor& known = given.type().value; input == 2 && known.defined()) {
    if (std::ranges::all_of(to_floats(known), [](float zero) { return zero == 0; })) return {};
  }
  if (given.rank() == 0) return given;
  Ints sizes(task.in[0].rank() - axis, 1);
  sizes[0] = -1;
  return reshape(given, sizes);
}

/// round(x * factor), within `high` of zero or one less.
Value rounded(Exporter& out, Value x, double factor, int32_t high, bool to_even) {
  const Ints order = out.order(x);
  const Operand held = out.operand(x, order);
  const Type one{DType::f32, {1}};
  const Operands results = out.document().add_all(
      "fake_quantize_moving_average_abs_max",
      {held, out.document().scalar(DType::f32, high / factor), {}, {}},
      {float32("moving_rate", 0.9), int32("bit_length", std::bit_width(static_cast<uint32_t>(high)) + 1),
       flag("is_test", true), int32("round_type", to_even ? 0 : 1)},
      {{DType::f32, held.shape}, one, one, one});
  return out.value(results[0], order);
}

Value write_quantize(const Task& task, const Quantize& op) {
  const Value factor = aligned(task, 1, op.axis), zero = aligned(task, 2, op.axis);
  const bool has_paddles_range = !zero && op.high > 0 && op.high <= INT16_MAX &&
                                 std::has_single_bit(op.high + 1U) &&
                                 op.low == (op.to_even ? -op.high - 1 : -op.high);
  require<UnsupportedError>(has_paddles_range || (op.low >= INT8_MIN && op.high <= UINT8_MAX), "this range");
  // For any other, Paddle's op only rounds, in a range that is wide enough.
  const int32_t high = has_paddles_range ? op.high : INT16_MAX;
  const double number = factor.rank() == 0 ? factor.type().scalar().value_or(0) : 0;
  Value whole = number > 1e-20 && number < 1e20 ? rounded(task.out, task.in[0], number, high, op.to_even)
                                                : rounded(task.out, task.in[0] * factor, 1, high, op.to_even);
  if (!has_paddles_range) whole = unary(Unary::clamp, zero ? whole + zero : whole, op.low, op.high);
  const Value integers = cast(whole, task.results[0].dtype);
  task.out.note_floats(integers, whole);
  return integers;
}

Value write_dequantize(const Task& task, const Dequantize& op) {
  Exporter& out = task.out;
  Value whole = out.as_floats(task.in[0]);
  if (!whole) whole = cast(task.in[0], DType::f32);
  if (const Value zero = aligned(task, 2, op.axis)) whole = whole - zero;
  const Ints order = out.order(whole);
  const Operand held = out.operand(whole, order), step = out.operand(reshape(task.in[1], Ints{-1}));
  if (task.in[1].rank() == 0)
    return task.add("fake_dequantize_max_abs", {held, step}, {float32("max_range", 1)}, order);
  if (order[op.axis] > 1) return whole * aligned(task, 1, op.axis);
  // With two bits the largest integer is 1, and so the scale is the step.
  return task.add(
      "fake_channel_wise_dequantize_max_abs", {held, task.document().list({step})},
      {int32s("quant_bits", {2}), int32("quant_axis", order[op.axis]), int32("x_num_col_dims", 1)}, order);
}

}  // namespace

Values write_quantized(const Task& task) {
  if (const auto* op = task.op.as<Quantize>()) return {write_quantize(task, *op)};
  if (const auto* op = task.op.as<Dequantize>()) return {write_dequantize(task, *op)};
  return {};
}

}  // namespace sampan::formats::writing
