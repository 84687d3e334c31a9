// Quantizing maps, and back.
#include "kernels/simd/bytes.h"
#include "kernels/simd/declarations.h"
#include "kernels/simd/math.h"

namespace sampan::kernels::SAMPAN_ISA {
namespace {

/// With the byte in the lowest bits.
template <bool to_even>
SAMPAN_INLINE Vec encoded(Vec x, Vec scale, Vec zero, Vec low, Vec high) {
  // The clamp also keeps the product from fusing with the sum, so that it rounds as Paddle's does.
  Vec t = clamp(x * scale, low - zero, high - zero);
  if constexpr (!to_even) {
    const auto almost_half = Vec((IntVec(t) & INT32_MIN) | IntVec(splat(0.49999997F)));
    t = to_floats(__builtin_convertvector(t + almost_half, IntVec));
  }
  return (t + rounder) + zero;
}

/// Calls `f(index, channel)` for as many pairs of vectors as there are, then `rest(index, channel, count)`.
template <class F, class Rest>
SAMPAN_INLINE void for_pairs(int64_t pixels, int64_t channels, int64_t varies, const F& f, const Rest& rest) {
  if (!varies) channels *= pixels, pixels = 1;
  for (int64_t at = 0; pixels > 0; --pixels, at += channels) {
    int64_t c = 0;
    for (; c + 2 * lanes <= channels; c += 2 * lanes) f(at + c, c * varies);
    for (; c < channels; c += lanes) rest(at + c, c * varies, least(channels - c, lanes));
  }
}

template <bool to_even>
void encode_pixels(const float* in, int64_t pixels, int64_t channels, const Coding coding, uint8_t* out) {
  const Vec low = splat(coding.low), high = splat(coding.high);
  const auto f = [&](Vec x, int64_t c) SAMPAN_LAMBDA {
    return encoded<to_even>(x, load(coding.scales + c), load(coding.zeros + c), low, high);
  };
  for_pairs(
      pixels, channels, coding.varies,
      [&](int64_t i, int64_t c) SAMPAN_LAMBDA {
        store_bytes(out + i, f(load(in + i), c), out + i + lanes,
                    f(load(in + i + lanes), c + coding.varies * lanes));
      },
      [&](int64_t i, int64_t c, int64_t count)
          SAMPAN_LAMBDA { BytePart{count}.store(out + i, f(Part(count).load(in + i), c)); });
}

template <bool to_even>
void interleave_planes(const float* in, int64_t plane_step, int planes, int64_t pixels, const Coding coding,
                       uint8_t* out) {
  const Vec low = splat(coding.low), high = splat(coding.high);
  for_vectors(pixels, [&](int64_t i, auto part) SAMPAN_LAMBDA {
    IntVec word{};
    for (int c = planes - 1; c >= 0; --c) {
      const Vec x = part.load(in + c * plane_step + i);
      word = word << 8 |
             (IntVec(encoded<to_even>(x, splat(coding.scales[c]), splat(coding.zeros[c]), low, high)) & 255);
    }
    part.store(out + 4 * i, Vec(word));
  });
}

}  // namespace

void encode(const float* in, int64_t pixels, int64_t channels, const Coding& coding, uint8_t* out) {
  (coding.to_even ? encode_pixels<true> : encode_pixels<false>)(in, pixels, channels, coding, out);
}

void encode_planes(const float* in, int64_t plane_step, int planes, int64_t pixels, const Coding& coding,
                   uint8_t* out) {
  (coding.to_even ? interleave_planes<true> : interleave_planes<false>)(in, plane_step, planes, pixels,
                                                                        coding, out);
}

void decode(const uint8_t* in, int64_t pixels, int64_t channels, const Coding& coding, float* out) {
  const float *const scales = coding.scales, *const zeros = coding.zeros;
  const int64_t next = coding.varies * lanes;
  const auto f = [&](IntVec bytes, int64_t c)
                     SAMPAN_LAMBDA { return (to_floats(bytes) - load(zeros + c)) * load(scales + c); };
  for_pairs(
      pixels, channels, coding.varies,
      [&](int64_t i, int64_t c) SAMPAN_LAMBDA {
        store(out + i, f(load_bytes(in + i), c));
        store(out + i + lanes, f(load_bytes(in + i + lanes), c + next));
      },
      [&](int64_t i, int64_t c, int64_t count)
          SAMPAN_LAMBDA { Part(count).store(out + i, f(BytePart{count}.load(in + i), c)); });
}

float encode_row(const float* in, int64_t count, uint8_t* out) {
  // Magnitudes order as their bits do, with NaN above all.
  IntVec largest = IntVec(splat(1e-30F));
  const auto larger = [](Vec a, Vec b)
                          SAMPAN_LAMBDA { return Vec(IntVec(a) > IntVec(b) ? IntVec(a) : IntVec(b)); };
  for_vectors(count, [&](int64_t i, auto part) SAMPAN_LAMBDA {
    largest = IntVec(larger(Vec(largest), magnitude(part.load(in + i))));
  });
  const float size = fold_lanes(Vec(largest), larger)[0];
  const Vec factor = splat(127 / size), zero = splat(rounder + 128);
  for_pairs(
      1, count, 0,
      [&](int64_t i, int64_t) SAMPAN_LAMBDA {
        store_bytes(out + i, load(in + i) * factor + zero, out + i + lanes,
                    load(in + i + lanes) * factor + zero);
      },
      [&](int64_t i, int64_t, int64_t rest)
          SAMPAN_LAMBDA { BytePart{rest}.store(out + i, Part(rest).load(in + i) * factor + zero); });
  return size / 127;
}

}  // namespace sampan::kernels::SAMPAN_ISA
