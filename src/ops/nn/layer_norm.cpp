#include "ops/nn/layer_norm.h"

#include "kernels/kernels.h"
#include "ops/math/elementwise.h"
#include "ops/math/reduce.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/views.h"

namespace sampan {

Types LayerNorm::infer(Inputs in) const {
  require_dtype(in[0], DType::f32, "the input");
  require(in[0].rank() >= 1, "the input must have an axis, but is {}", in[0]);
  for (int i = 1; i <= 2; ++i) {
    if (!in.has(i)) continue;
    require(in[i].dtype == DType::f32 && may_equal(in[i].shape.count(), in[0].shape.back()),
            "the {} {} does not suit rows of {}", i == 1 ? "scale" : "bias", in[i], in[0]);
  }
  return {{DType::f32, in[0].shape}};
}

void LayerNorm::run(const Call& call) const {
  const Tensor& x = call.input(0);
  const int64_t count = x.shape().back();
  const auto optional = [&](int index) {
    return call.has(index) ? call.input(index).data<float>() : nullptr;
  };
  call.context().parallel_ranges(x.count() / count, count, [&](int64_t begin, int64_t end) {
    call.context().kernels().layer_norm(x.data<float>() + begin * count, end - begin, count, optional(1),
                                        optional(2), epsilon, call.output().data<float>() + begin * count);
  });
}

Values LayerNorm::expand(const Values& in) const {
  const Value centred = in[0] - reduce(Reduce::mean, in[0], {-1}, true);
  Value out = centred * unary(Unary::rsqrt, reduce(Reduce::mean, centred * centred, {-1}, true) + epsilon);
  if (in.size() > 1 && in[1]) out = out * in[1];
  if (in.size() > 2 && in[2]) out = out + in[2];
  return {out};
}

Value layer_norm(Value x, Value scale, Value bias, int first_axis, float epsilon) {
  const LayerNorm op{epsilon};
  const bool merges = wrap_axis(first_axis, x.rank()) < x.rank() - 1;
  const Values in{flatten(x, first_axis, -1), scale, bias};
  const Value rows = x.dtype() == DType::f32 ? apply_op(op, in) : op.expand(in)[0];
  return merges ? reshape(rows, shape_of(x)) : rows;
}

}  // namespace sampan
