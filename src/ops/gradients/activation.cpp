#include "ops/gradients/activation.h"

#include "ops/fused/functions.h"

namespace sampan {

bool ActivationGradient::takes(Unary::Kind kind) {
  return (kind >= Unary::relu && kind <= Unary::sigmoid) || kind == Unary::tanh;
}

Types ActivationGradient::infer(Inputs in) const {
  require(in[0].dtype == DType::f32 && in[1].dtype == DType::f32 && in[0].shape == in[1].shape,
          "{} is not a gradient for {}", in[0], in[1]);
  return {{in[0].dtype, in[0].shape}};
}

void ActivationGradient::run(const Call& call) const {
  const fused::Step step = fused::unary_step(of).value();
  const float *g = call.input(0).data<float>(), *v = call.input(1).data<float>();
  float* const out = call.output().data<float>();
  call.context().parallel_ranges(call.output().count(), 1, [&](int64_t begin, int64_t end) {
    call.context().kernels().activation_gradient(
        {step.function, step.a, step.b, v + begin, out + begin, 1, end - begin, g + begin});
  });
}

}  // namespace sampan
