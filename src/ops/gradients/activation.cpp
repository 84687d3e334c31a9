#include "ops/gradients/activation.h"

#include "ops/widen.h"

namespace sampan {
namespace {

template <class T>
void scale_by_slope(const Unary& f, const T* __restrict g, const T* __restrict v, int64_t count,
                    T* __restrict out) {
  const auto each = [&](auto slope_times) {
    for (int64_t i = 0; i < count; ++i) out[i] = slope_times(g[i], v[i]);
  };
  const auto a = static_cast<T>(f.a), b = static_cast<T>(f.b);
  // Both sides of each choice are computed first, which lets the compiler make vectors of it.
  switch (f.kind) {
    case Unary::relu: return each([](T d, T y) { return y > 0 ? d : 0; });
    case Unary::clamp: return each([=](T d, T x) { return (x > a) & (x < b) ? d : 0; });
    case Unary::leaky_relu: return each([=](T d, T x) { return d * (x > 0 ? 1 : a); });
    case Unary::sigmoid: return each([](T d, T y) { return d * y * (1 - y); });
    case Unary::tanh: return each([](T d, T y) { return d * (1 - y * y); });
    case Unary::hard_sigmoid:
      return each([=](T d, T x) {
        const T ramp = x * a + b;
        return d * ((ramp > 0) & (ramp < 1) ? a : 0);
      });
    default:
      return each([=](T d, T x) {
        const T ramp = x * a + b, slope = ramp + x * a;
        return d * ((ramp > 0) & (ramp < 1) ? slope : static_cast<T>(ramp >= 1));
      });
  }
}

}  // namespace

bool ActivationGradient::takes(Unary::Kind kind) {
  return (kind >= Unary::relu && kind <= Unary::sigmoid) || kind == Unary::tanh;
}

Types ActivationGradient::infer(Inputs in) const {
  require(in[0].dtype == in[1].dtype && in[0].shape == in[1].shape, "{} is not a gradient for {}", in[0],
          in[1]);
  return {{in[0].dtype, in[0].shape}};
}

void ActivationGradient::run(const Call& call) const {
  const Context& context = call.context();
  const Tensor g = widened(context, call.input(0)), v = widened(context, call.input(1));
  const Tensor out = workpiece(context, call.output(), g.dtype());
  visit_float(g.dtype(), [&]<class T>(T) {
    context.parallel_ranges(g.count(), 1, [&](int64_t begin, int64_t end) {
      scale_by_slope(of, g.data<T>() + begin, v.data<T>() + begin, end - begin, out.data<T>() + begin);
    });
  });
  convert_elements(context, out, call.output());
}

}  // namespace sampan
