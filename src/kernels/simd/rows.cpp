// Kernels that need a whole row of numbers.
#include "kernels/simd/declarations.h"
#include "kernels/simd/math.h"

namespace sampan::kernels::SAMPAN_ISA {
namespace {

/// `v` where its lanes, from `index` on, lie below `count`; else `other`.
SAMPAN_INLINE Vec within(Vec v, int64_t index, int64_t count, Vec other) {
  return index + lanes <= count ? v : lane_numbers() < static_cast<int>(count - index) ? v : other;
}

/// NaNs are passed over.
SAMPAN_INLINE float largest(const float* in, int64_t count, float factor) {
  Vec best = splat(-__builtin_inff());
  for_vectors(count, [&](int64_t i, auto part) SAMPAN_LAMBDA {
    best = at_least(best, within(part.load(in + i) * factor, i, count, best));
  });
  return fold_lanes(best, [](Vec a, Vec b) SAMPAN_LAMBDA { return at_least(a, b); })[0];
}

/// Paddle's floor, which also keeps the result clear of slow subnormal numbers.
SAMPAN_INLINE Vec floored_exponential(Vec x) { return exponential(at_least(x, splat(-64))); }

/// Rows this short would leave most of the time to folding lanes, so each row takes one lane instead.
constexpr int short_row = 12;

void softmax_across_lanes(const float* in, int64_t rows, int64_t count, float factor, float* out) {
  // Several vectors of rows, so that the scalar stores have landed by the time that a vector is loaded.
  constexpr int batch = 64;
  float turned[short_row][batch];
  for (; rows > 0; rows -= batch, in += batch * count, out += batch * count) {
    const int64_t taken = least(rows, batch);
    for (int64_t i = 0; i < count; ++i) {
      for (int64_t r = 0; r < taken; ++r) turned[i][r] = in[r * count + i] * factor;
    }
    for_vectors(taken, [&](int64_t r, auto part) SAMPAN_LAMBDA {
      Vec shift = splat(-__builtin_inff()), sum{};
      for (int64_t i = 0; i < count; ++i) shift = at_least(shift, part.load(turned[i] + r));
      for (int64_t i = 0; i < count; ++i) {
        const Vec e = floored_exponential(part.load(turned[i] + r) - shift);
        store(turned[i] + r, e);
        sum += e;
      }
      const Vec inverse = 1 / sum;
      for (int64_t i = 0; i < count; ++i) store(turned[i] + r, load(turned[i] + r) * inverse);
    });
    for (int64_t i = 0; i < count; ++i) {
      for (int64_t r = 0; r < taken; ++r) out[r * count + i] = turned[i][r];
    }
  }
}

}  // namespace

void fold_channels(const float* in, int64_t pixels, int64_t channels, bool find_largest, float factor,
                   float* out) {
  for (int64_t p = 0; p < pixels; ++p, in += channels) {
    Vec sum{};
    for_vectors(channels, [&](int64_t c, auto part) SAMPAN_LAMBDA { sum += part.load(in + c); });
    out[p] = sum_lanes(sum) * factor;
    if (!find_largest) continue;
    // Only a sum that is NaN can hide one.
    const bool suspect = out[p] != out[p];
    out[p] = largest(in, channels, 1);
    for (int64_t c = 0; suspect && c < channels; ++c) out[p] = in[c] != in[c] ? in[c] : out[p];
  }
}

void softmax(const float* in, int64_t rows, int64_t count, float factor, float* out) {
  if (count <= short_row) return softmax_across_lanes(in, rows, count, factor, out);
  for (; rows > 0; --rows, in += count, out += count) {
    const float shift = largest(in, count, factor);
    Vec sum{};
    for_vectors(count, [&](int64_t i, auto part) SAMPAN_LAMBDA {
      Vec scaled = part.load(in + i) * factor;
      pin(scaled);  // Rounded as it was for the shift.
      const Vec e = floored_exponential(scaled - shift);
      sum += within(e, i, count, Vec{});
      part.store(out + i, e);
    });
    const float inverse = 1 / sum_lanes(sum);
    for_vectors(count, [&](int64_t i, auto part)
                           SAMPAN_LAMBDA { part.store(out + i, part.load(out + i) * inverse); });
  }
}

void layer_norm(const float* in, int64_t rows, int64_t count, const float* scale, const float* bias,
                float epsilon, float* out) {
  const auto size = static_cast<float>(count);
  for (; rows > 0; --rows, in += count, out += count) {
    Vec sum{}, squares{};
    for_vectors(count, [&](int64_t i, auto part) SAMPAN_LAMBDA { sum += part.load(in + i); });
    const float mean = sum_lanes(sum) / size;
    for_vectors(count, [&](int64_t i, auto part) SAMPAN_LAMBDA {
      const Vec centred = within(part.load(in + i) - mean, i, count, Vec{});
      squares += centred * centred;
    });
    const float inverse = 1 / __builtin_sqrtf(sum_lanes(squares) / size + epsilon);
    for_vectors(count, [&](int64_t i, auto part) SAMPAN_LAMBDA {
      const Vec normal = (part.load(in + i) - mean) * inverse;
      part.store(out + i,
                 normal * (scale ? part.load(scale + i) : splat(1)) + (bias ? part.load(bias + i) : Vec{}));
    });
  }
}

int64_t arg_max(const float* in, int64_t count) {
  if (in[0] != in[0]) return 0;
  const float best = largest(in, count, 1);
  constexpr int chunk = 4 * lanes;
  int64_t i = 0;
  for (; i + chunk <= count; i += chunk) {
    if (largest(in + i, chunk, 1) == best) break;
  }
  while (i + 1 < count && in[i] != best) ++i;
  return i;
}

float sum_exp(const float* in, int64_t count, float shift) {
  Vec sum{};
  for_vectors(count, [&](int64_t i, auto part) SAMPAN_LAMBDA {
    sum += within(floored_exponential(part.load(in + i) - shift), i, count, Vec{});
  });
  return sum_lanes(sum);
}

void blend_arg_max(const float* low, const float* high, float weight, int64_t channels, int64_t count,
                   int32_t* out) {
  for_vectors(count, [&](int64_t x, auto part) SAMPAN_LAMBDA {
    const auto blended = [&](int64_t c) SAMPAN_LAMBDA {
      const Vec first = part.load(low + c * count + x);
      return low == high ? first : first * (1 - weight) + part.load(high + c * count + x) * weight;
    };
    Vec best = splat(-__builtin_inff());
    IntVec place{};
    for (int c = 0; c < channels; ++c) {
      const Vec candidate = blended(c);
      place = candidate > best ? c + IntVec{} : place;
      best = at_least(best, candidate);
    }
    part.store(out + x, Vec(place));
  });
}

}  // namespace sampan::kernels::SAMPAN_ISA
