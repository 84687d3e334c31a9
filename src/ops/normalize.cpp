#include "ops/normalize.h"

#include <numeric>

#include "kernels/kernels.h"
#include "ops/assemble.h"
#include "ops/elementwise.h"
#include "ops/reduce.h"
#include "ops/views.h"

namespace sampan {
namespace {

void check_rows(const Type& x) {
  require_dtype(x, DType::f32, "the input");
  require(x.rank() >= 1, "the input must have an axis");
}

/// The kernels are for float32; other types take the expansion.
template <class T>
Value kernel_or_expansion(const T& op, const Values& in) {
  return in[0].dtype() == DType::f32 ? apply_op(op, in) : op.expand(in)[0];
}

}  // namespace

Types Softmax::infer(Inputs in) const {
  check_rows(in[0]);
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

Types LayerNorm::infer(Inputs in) const {
  check_rows(in[0]);
  for (int i = 1; i <= 2; ++i) {
    require(!in.has(i) || (in[i].dtype == DType::f32 && may_equal(in[i].shape.count(), in[0].shape.back())),
            "the {} does not suit rows of {}", i == 1 ? "scale" : "bias", in[0]);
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

Value softmax(Value x, int axis) {
  if (x.rank() == 0) return squeeze(softmax(unsqueeze(x, {0}), axis), {0});
  axis = wrap_axis(axis, x.rank());
  // Moving the axis to the end, and the rest up, turns NCHW into NHWC, so the transposes tend to cancel.
  Ints to_end(x.rank()), back(x.rank());
  std::iota(to_end.begin(), to_end.end(), 0);
  to_end.erase(to_end.begin() + axis);
  to_end.push_back(axis);
  for (int i = 0; i < x.rank(); ++i) back[to_end[i]] = i;
  return transpose(kernel_or_expansion(Softmax{}, {transpose(x, to_end)}), back);
}

Value layer_norm(Value x, Value scale, Value bias, int first_axis, float epsilon) {
  first_axis = wrap_axis(first_axis, x.rank());
  if (first_axis == x.rank() - 1) return kernel_or_expansion(LayerNorm{epsilon}, {x, scale, bias});
  return reshape(kernel_or_expansion(LayerNorm{epsilon}, {flatten(x, first_axis, -1), scale, bias}),
                 shape_of(x));
}

}  // namespace sampan
