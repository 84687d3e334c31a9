// The passes of training that are bound by memory: batch norm, and the gradients of activations.
#include "kernels/simd/declarations.h"

namespace sampan::kernels::SAMPAN_ISA {
namespace {

template <int height>
SAMPAN_INLINE void add_pixel_moments(const Moments& m, int64_t first) {
  const int64_t channels = m.channels;
  const float *const a = m.a + first * channels, *const b = m.b + first * channels;
  for_vectors(channels, [&](int64_t c, auto part) SAMPAN_LAMBDA {
    const Vec a_centre = part.load(m.a_centre + c), b_centre = part.load(m.b_centre + c);
    Vec sum{}, product{};
    SAMPAN_UNROLL
    for (int p = 0; p < height; ++p) {
      const Vec u = part.load(a + p * channels + c) - a_centre;
      sum += u;
      product += u * (part.load(b + p * channels + c) - b_centre);
    }
    part.store(m.sums + c, part.load(m.sums + c) + sum);
    part.store(m.products + c, part.load(m.products + c) + product);
  });
}

template <bool has_gradient>
void rescale_pixels(const Rescaling r) {
  for (int64_t at = 0; at < r.pixels * r.channels; at += r.channels) {
    for_vectors(r.channels, [&](int64_t c, auto part) SAMPAN_LAMBDA {
      Vec y = (part.load(r.x + at + c) - part.load(r.centre + c)) * part.load(r.scale + c) +
              part.load(r.shift + c);
      if constexpr (has_gradient) y += part.load(r.g + at + c) * part.load(r.g_scale + c);
      part.store(r.out + at + c, y);
    });
  }
}

template <class F>
void scale_by_slope(const Pass& pass, F f) {
  const float *const in = pass.in, *const gradient = pass.operand;
  float* const out = pass.out;
  for_vectors(pass.pixels * pass.channels, [&](int64_t i, auto part) SAMPAN_LAMBDA {
    part.store(out + i, f(part.load(gradient + i), part.load(in + i)));
  });
}

}  // namespace

void add_moments(const Moments& moments) {
  const Moments m = moments;  // A copy, which no store can change.
  // Four pixels for each trip to the sums.
  int64_t p = 0;
  for (; p + 4 <= m.pixels; p += 4) add_pixel_moments<4>(m, p);
  for (; p < m.pixels; ++p) add_pixel_moments<1>(m, p);
}

void rescale(const Rescaling& r) { return r.g ? rescale_pixels<true>(r) : rescale_pixels<false>(r); }

void activation_gradient(const Pass& pass) {
  const Vec a = splat(pass.a), b = splat(pass.b), zero{};
  switch (pass.function) {
    case Function::clamp:
      if (pass.b == __builtin_inff())
        return scale_by_slope(pass, [=](Vec g, Vec x) { return x > a ? g : zero; });
      return scale_by_slope(pass, [=](Vec g, Vec x) { return ((x > a) & (x < b)) ? g : zero; });
    case Function::leaky_relu: return scale_by_slope(pass, [=](Vec g, Vec x) { return x >= 0 ? g : g * a; });
    case Function::sigmoid: return scale_by_slope(pass, [](Vec g, Vec y) { return g * y * (1 - y); });
    case Function::tanh: return scale_by_slope(pass, [](Vec g, Vec y) { return g * (1 - y * y); });
    case Function::hard_sigmoid:
      return scale_by_slope(pass, [=](Vec g, Vec x) {
        Vec ramp = x * a;
        pin(ramp);  // Rounded, so that the ramp's ends fall where they do without a fused multiply-add.
        return ((ramp > -b) & (ramp + b < 1)) ? g * a : zero;
      });
    default:
      return scale_by_slope(pass, [=](Vec g, Vec x) {
        Vec ramp = x * a;
        pin(ramp);
        return ramp + b >= 1 ? g : ramp > -b ? g * (2 * ramp + b) : zero;
      });
  }
}

}  // namespace sampan::kernels::SAMPAN_ISA
