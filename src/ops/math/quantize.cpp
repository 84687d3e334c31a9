#include "ops/math/quantize.h"

#include "ops/math/elementwise.h"
#include "ops/math/reduce.h"
#include "ops/tensor/views.h"

namespace sampan {
namespace {

void check_scales(Inputs in, int axis) {
  const Type& x = in[0];
  for (int i = 1; i < (in.has(2) ? 3 : 2); ++i) {
    const Type& scale = in[i];
    require_dtype(scale, DType::f32, i == 1 ? "the scale" : "the zero");
    if (scale.rank() == 0) continue;
    require(scale.rank() == 1 && axis >= 0 && axis < x.rank() && may_equal(scale.shape[0], x.shape[axis]),
            "the {} {} do not fit axis {} of {}", i == 1 ? "scales" : "zeros", scale, axis, x);
  }
}

bool has_zero(const Values& in) { return in.size() > 2 && in[2]; }

Value aligned(Value scale, int axis, int rank) {
  if (scale.rank() == 0 || axis == rank - 1) return scale;
  Ints sizes(rank - axis, 1);
  sizes[0] = -1;
  return reshape(scale, sizes);
}

DType narrowest(int32_t low, int32_t high) {
  return low >= INT8_MIN && high <= INT8_MAX     ? DType::i8
         : low >= INT16_MIN && high <= INT16_MAX ? DType::i16
                                                 : DType::i32;
}

}  // namespace

Types Quantize::infer(Inputs in) const {
  require_dtype(in[0], DType::f32, "the input");
  require(low <= high, "the range from {} to {} is empty", low, high);
  check_scales(in, axis);
  return {{narrowest(low, high), in[0].shape}};
}

Values Quantize::expand(const Values& in) const {
  const int rank = in[0].rank();
  Value whole = unary(to_even ? Unary::round_even : Unary::round, in[0] * aligned(in[1], axis, rank));
  if (has_zero(in)) whole = whole + aligned(in[2], axis, rank);
  return {cast(unary(Unary::clamp, whole, low, high), narrowest(low, high))};
}

Types Dequantize::infer(Inputs in) const {
  check_scales(in, axis);
  return {{DType::f32, in[0].shape}};
}

Values Dequantize::expand(const Values& in) const {
  const int rank = in[0].rank();
  Value whole = cast(in[0], DType::f32);
  if (has_zero(in)) whole = whole - aligned(in[2], axis, rank);
  return {whole * aligned(in[1], axis, rank)};
}

Types QuantizeRows::infer(Inputs in) const {
  require_dtype(in[0], DType::f32, "the input");
  require(in[0].rank() > 0 && in[0].shape.back() != 0, "{} has no rows to quantize", in[0]);
  Shape steps = in[0].shape;
  steps.back() = 1;
  return {{DType::i8, in[0].shape}, {DType::f32, steps}};
}

Values QuantizeRows::expand(const Values& in) const {
  const Value largest = reduce(Reduce::max, unary(Unary::abs, in[0]), {-1}, true);
  // The floor keeps the factor finite for a row of zeros.
  const Value size = unary(Unary::clamp, largest, 1e-30, std::numeric_limits<double>::infinity());
  return {cast(unary(Unary::round_even, in[0] * (scalar_like(size, 127) / size)), DType::i8), size / 127};
}

}  // namespace sampan
