// Kernels that treat each pixel by itself.
#include "kernels/simd/declarations.h"
#include "kernels/simd/math.h"

namespace sampan::kernels::SAMPAN_ISA {
namespace {

template <class F>
void map_one(const Pass& pass, F f) {
  const float* const in = pass.in;
  float* const out = pass.out;
  for_vectors(pass.pixels * pass.channels,
              [&](int64_t i, auto part) SAMPAN_LAMBDA { part.store(out + i, f(part.load(in + i))); });
}

template <class F>
void map_two(const Pass& pass, F f) {
  int64_t pixels = pass.pixels, channels = pass.channels;
  const int64_t operand_pixel = pass.operand_pixel;
  bool varies = pass.operand_channel != 0;
  if (channels == 1) varies = operand_pixel != 0;
  if (operand_pixel == (varies ? channels : 0)) {
    channels *= pixels;
    pixels = 1;
  }
  const float *in = pass.in, *operand = pass.operand;
  float* out = pass.out;
  for (; pixels > 0; --pixels, in += channels, out += channels, operand += operand_pixel) {
    if (varies) {
      for_vectors(channels, [&](int64_t i, auto part) SAMPAN_LAMBDA {
        part.store(out + i, f(part.load(in + i), part.load(operand + i)));
      });
    } else {
      const Vec y = splat(*operand);
      for_vectors(channels,
                  [&](int64_t i, auto part) SAMPAN_LAMBDA { part.store(out + i, f(part.load(in + i), y)); });
    }
  }
}

/// Swaps the off-diagonal squares of side `side`, then those of half that side, and so on.
template <int side>
SAMPAN_INLINE void transpose_square(Vec* rows) {
  SAMPAN_UNROLL
  for (int i = 0; i < lanes; ++i) {
    if (i & side) continue;
    const Vec upper = rows[i], lower = rows[i + side];
    rows[i] = shuffle(upper, lower, [](int j) { return j & side ? lanes + j - side : j; });
    rows[i + side] = shuffle(upper, lower, [](int j) { return j & side ? lanes + j : j + side; });
  }
  if constexpr (side > 1) transpose_square<side / 2>(rows);
}

}  // namespace

void pass(const Pass& pass) {
  const Vec a = splat(pass.a), b = splat(pass.b), zero{}, one = splat(1);
  switch (pass.function) {
    case Function::affine: return map_one(pass, [=](Vec x) { return x * a + b; });
    case Function::clamp: return map_one(pass, [=](Vec x) { return clamp(x, a, b); });
    case Function::leaky_relu: return map_one(pass, [=](Vec x) { return x > 0 ? x : x * a; });
    case Function::hard_sigmoid: return map_one(pass, [=](Vec x) { return clamp(x * a + b, zero, one); });
    case Function::hard_swish: return map_one(pass, [=](Vec x) { return x * clamp(x * a + b, zero, one); });
    case Function::sigmoid: return map_one(pass, [](Vec x) SAMPAN_LAMBDA { return logistic(x); });
    case Function::silu: return map_one(pass, [](Vec x) SAMPAN_LAMBDA { return x / (1 + exponential(-x)); });
    case Function::gelu: return map_one(pass, [](Vec x) SAMPAN_LAMBDA { return gelu(x); });
    case Function::gelu_tanh:
      return map_one(
          pass, [](Vec x) SAMPAN_LAMBDA { return x * logistic(x * (1.59576912F + 0.0713548163F * x * x)); });
    case Function::tanh: return map_one(pass, [](Vec x) SAMPAN_LAMBDA { return hyperbolic_tangent(x); });
    case Function::erf: return map_one(pass, [](Vec x) SAMPAN_LAMBDA { return error_function(x); });
    case Function::exp: return map_one(pass, [](Vec x) SAMPAN_LAMBDA { return exponential(x); });
    case Function::sqrt: return map_one(pass, [](Vec x) { return square_root(x); });
    case Function::rsqrt: return map_one(pass, [](Vec x) { return 1 / square_root(x); });
    case Function::abs: return map_one(pass, [](Vec x) { return magnitude(x); });
    case Function::reciprocal: return map_one(pass, [](Vec x) { return 1 / x; });
    case Function::square: return map_one(pass, [](Vec x) { return x * x; });
    case Function::add: return map_two(pass, [](Vec x, Vec y) { return x + y; });
    case Function::subtract: return map_two(pass, [](Vec x, Vec y) { return x - y; });
    case Function::subtract_from: return map_two(pass, [](Vec x, Vec y) { return y - x; });
    case Function::multiply: return map_two(pass, [](Vec x, Vec y) { return x * y; });
    case Function::divide: return map_two(pass, [](Vec x, Vec y) { return x / y; });
    case Function::divide_into: return map_two(pass, [](Vec x, Vec y) { return y / x; });
    case Function::maximum: return map_two(pass, [](Vec x, Vec y) { return x != x ? x : at_least(y, x); });
    case Function::minimum: return map_two(pass, [](Vec x, Vec y) { return x != x ? x : at_most(y, x); });
    case Function::prelu: return map_two(pass, [](Vec x, Vec y) { return x > 0 ? x : x * y; });
    case Function::add_product: return map_two(pass, [](Vec x, Vec y) { return x + x * y; });
  }
}

void resample(const float* in, const Tap* taps, int64_t pixels, int64_t channels, float* out) {
  for (int64_t x = 0; x < pixels; ++x, out += channels) {
    const float *low = in + taps[x].low * channels, *high = in + taps[x].high * channels;
    const float weight = taps[x].weight;
    if (channels == 1) {
      *out = low == high ? *low : *low * (1 - weight) + *high * weight;
    } else if (low == high) {
      for_vectors(channels,
                  [&](int64_t c, auto part) SAMPAN_LAMBDA { part.store(out + c, part.load(low + c)); });
    } else {
      for_vectors(channels, [&](int64_t c, auto part) SAMPAN_LAMBDA {
        part.store(out + c, part.load(low + c) * (1 - weight) + part.load(high + c) * weight);
      });
    }
  }
}

void blend(const float* low, const float* high, float weight, int64_t count, float* out) {
  for_vectors(count, [&](int64_t i, auto part) SAMPAN_LAMBDA {
    part.store(out + i, part.load(low + i) * (1 - weight) + part.load(high + i) * weight);
  });
}

void copy_pixels(const float* in, int64_t in_step, int64_t pixels, int64_t channels, float* out,
                 int64_t out_step) {
  for (; pixels > 0; --pixels, in += in_step, out += out_step) {
    for_vectors(channels, [&](int64_t c, auto part) SAMPAN_LAMBDA {
      Vec v = part.load(in + c);
      pin(v);  // Or the compiler calls memcpy, which is slow for so few bytes.
      part.store(out + c, v);
    });
  }
}

void sum_pixels(const float* in, int64_t pixels, int64_t channels, float factor, float* out) {
  for_vectors(channels, [&](int64_t c, auto part) SAMPAN_LAMBDA {
    Vec sums[4] = {};
    int64_t p = 0;
    for (; p + 4 <= pixels; p += 4) {
      SAMPAN_UNROLL
      for (int i = 0; i < 4; ++i) sums[i] += part.load(in + (p + i) * channels + c);
    }
    for (; p < pixels; ++p) sums[0] += part.load(in + p * channels + c);
    part.store(out + c, (sums[0] + sums[1] + (sums[2] + sums[3])) * factor);
  });
}

void dot_pixels(const float* a, int64_t a_step, const float* b, int64_t pixels, int64_t channels,
                float* out) {
  for_vectors(channels, [&](int64_t c, auto part) SAMPAN_LAMBDA {
    Vec sums[4] = {part.load(out + c)};
    int64_t p = 0;
    for (; p + 4 <= pixels; p += 4) {
      SAMPAN_UNROLL
      for (int i = 0; i < 4; ++i)
        sums[i] += part.load(a + (p + i) * a_step + c) * part.load(b + (p + i) * channels + c);
    }
    for (; p < pixels; ++p) sums[0] += part.load(a + p * a_step + c) * part.load(b + p * channels + c);
    part.store(out + c, sums[0] + sums[1] + (sums[2] + sums[3]));
  });
}

void transpose(const void* in, int64_t in_step, int64_t rows, int64_t columns, const float* scales,
               float* out, int64_t out_step) {
  for (int64_t i = 0; i < rows; i += lanes) {
    const Part down(rows - i);
    const Vec scale = scales ? down.load(scales + i) : splat(1);
    for (int64_t j = 0; j < columns; j += lanes) {
      const Part across(columns - j);
      Vec square[lanes];
      SAMPAN_UNROLL
      for (int r = 0; r < lanes; ++r) {
        square[r] =
            i + r < rows ? across.load(static_cast<const char*>(in) + ((i + r) * in_step + j) * 4) : Vec{};
      }
      transpose_square<lanes / 2>(square);
      SAMPAN_UNROLL
      for (int r = 0; r < lanes; ++r) {
        if (j + r < columns) down.store(out + (j + r) * out_step + i, square[r] * scale);
      }
    }
  }
}

}  // namespace sampan::kernels::SAMPAN_ISA
