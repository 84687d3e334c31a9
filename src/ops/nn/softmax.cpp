#include "ops/nn/softmax.h"

#include "kernels/kernels.h"
#include "ops/math/elementwise.h"
#include "ops/math/reduce.h"
#include "ops/tensor/views.h"

namespace sampan {

Types Softmax::infer(Inputs in) const {
  require_dtype(in[0], DType::f32, "the input");
  require(in[0].rank() >= 1, "the input must have an axis, but is {}", in[0]);
  return {{DType::f32, in[0].shape}};
}

void Softmax::run(const Call& call) const {
  const Tensor& x = call.input(0);
  const int64_t count = x.shape().back();
  call.context().parallel_ranges(x.count() / count, count, [&](int64_t begin, int64_t end) {
    call.context().kernels().softmax(x.data<float>() + begin * count, end - begin, count, 1,
                                     call.output().data<float>() + begin * count);
  });
}

Values Softmax::expand(const Values& in) const {
  const Value powers = unary(Unary::exp, in[0] - reduce(Reduce::max, in[0], {-1}, true));
  return {powers / reduce(Reduce::sum, powers, {-1}, true)};
}

Value softmax(Value x, int axis) {
  if (x.rank() == 0) return squeeze(softmax(unsqueeze(x, {0}), axis), {0});
  // Moving the axis to the end turns NCHW into NHWC, so the transposes tend to cancel.
  const Value rows = move_axis(x, axis, -1);
  return move_axis(x.dtype() == DType::f32 ? apply_op(Softmax{}, {rows}) : Softmax{}.expand({rows})[0], -1,
                   axis);
}

}  // namespace sampan
