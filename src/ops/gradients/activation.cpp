#include "ops/gradients/activation.h"

#include <bit>

#include "ops/widen.h"

namespace sampan {
namespace {

/// By masking bits: the compiler turns a choice between floats into a branch, and then makes no vectors of
/// it.
template <class T>
T only_if(bool condition, T value) {
  using Bits = std::conditional_t<sizeof(T) == 4, int32_t, int64_t>;
  return std::bit_cast<T>(std::bit_cast<Bits>(value) & -static_cast<Bits>(condition));
}

template <class T>
void scale_by_slope(const Unary& f, const T* __restrict g, const T* __restrict v, int64_t count,
                    T* __restrict out) {
  const auto each = [&](auto slope_times) {
    for (int64_t i = 0; i < count; ++i) out[i] = slope_times(g[i], v[i]);
  };
  const auto a = static_cast<T>(f.a), b = static_cast<T>(f.b);

  switch (f.kind) {
    case Unary::relu: return each([](T d, T y) { return only_if(y > 0, d); });
    case Unary::clamp: return each([=](T d, T x) { return only_if((x > a) & (x < b), d); });
    case Unary::leaky_relu:
      return each([=](T d, T x) { return only_if(x > 0, d) + only_if(!(x > 0), d * a); });
    case Unary::sigmoid: return each([](T d, T y) { return d * y * (1 - y); });
    case Unary::tanh: return each([](T d, T y) { return d * (1 - y * y); });
    case Unary::hard_sigmoid:
      return each([=](T d, T x) {
        const T ramp = x * a + b;
        return only_if((ramp > 0) & (ramp < 1), d * a);
      });
    default:
      return each([=](T d, T x) {
        const T ramp = x * a + b, slope = ramp + x * a;
        return only_if((ramp > 0) & (ramp < 1), d * slope) + only_if(ramp >= 1, d);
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
