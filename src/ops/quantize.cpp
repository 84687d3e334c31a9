#include "ops/quantize.h"

#include "ops/elementwise.h"
#include "ops/views.h"

namespace sampan {
namespace {

void check_scale(const Type& x, const Type& scale, int axis) {
  require_dtype(scale, DType::f32, "the scale");
  if (scale.rank() == 0) return;
  require(scale.rank() == 1 && axis >= 0 && axis < x.rank() && may_equal(scale.shape[0], x.shape[axis]),
          "the scales {} do not fit axis {} of {}", scale, axis, x);
}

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
  check_scale(in[0], in[1], axis);
  return {{narrowest(low, high), in[0].shape}};
}

Values Quantize::expand(const Values& in) const {
  const Value clamped = unary(Unary::clamp, in[0] * aligned(in[1], axis, in[0].rank()), low, high);
  return {cast(unary(to_even ? Unary::round_even : Unary::round, clamped), narrowest(low, high))};
}

Types Dequantize::infer(Inputs in) const {
  check_scale(in[0], in[1], axis);
  return {{DType::f32, in[0].shape}};
}

Values Dequantize::expand(const Values& in) const {
  return {cast(in[0], DType::f32) * aligned(in[1], axis, in[0].rank())};
}

}  // namespace sampan
