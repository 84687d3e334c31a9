// Arm multiplies by one lane of a register, so a single load brings a pixel's next terms for a whole tile
// row. The instructions are spelled out, since with every register taken the compilers' own choices spill.
#pragma once

#include "kernels/simd/vector.h"

namespace sampan::kernels::SAMPAN_ISA {

#if defined(__ARM_FEATURE_SVE)

/// Neighbouring 32-bit words of a pixel. SVE picks a lane within each 128 bits, so they are repeated.
using Words = Vec;
constexpr int words = 4;

SAMPAN_INLINE Words load_words(const void* from) { return repeat<4>(static_cast<const float*>(from)); }

/// sum += weights * x[lane]. Only the first eight registers can give a lane.
template <int lane>
SAMPAN_INLINE void accumulate_lane(Vec& sum, Vec weights, Words x) {
  asm("fmla %0.s, %1.s, %2.s[%3]" : "+w"(sum) : "w"(weights), "y"(x), "i"(lane));
}

#elif defined(__aarch64__)

using Words = Vec;
constexpr int words = 4;

SAMPAN_INLINE Words load_words(const void* from) { return load(from); }

template <int lane>
SAMPAN_INLINE void accumulate_lane(Vec& sum, Vec weights, Words x) {
  asm("fmla %0.4s, %1.4s, %2.s[%3]" : "+w"(sum) : "w"(weights), "w"(x), "i"(lane));
}

#else

/// Half of a register, since Armv7 has only 16. Only the first eight of those can give a lane.
using Words = float32x2_t;
constexpr int words = 2;

SAMPAN_INLINE Words load_words(const void* from) {
  return vreinterpret_f32_u8(vld1_u8(static_cast<const uint8_t*>(from)));
}

template <int lane>
SAMPAN_INLINE void accumulate_lane(Vec& sum, Vec weights, Words x) {
  asm("vmla.f32 %q0, %q1, %P2[%c3]" : "+w"(sum) : "w"(weights), "t"(x), "i"(lane));
}

#endif

/// Calls `f(Count<i>{})` for each i below `count`.
template <int count, class F>
SAMPAN_INLINE void for_constants(const F& f) {
  if constexpr (count > 1) for_constants<count - 1>(f);
  f(Count<count - 1>{});
}

/// `words` steps of a tile, whose pixels start at a[p] + at. It holds one register for each pixel, and two of
/// weights: the next is on its way while this one is used, for the sake of cores that run in order.
template <int height, int vectors>
SAMPAN_INLINE void steps_by_lane(Vec* sums, const float* const* a, int64_t at, const float* b) {
  Vec next = load(b);
  Words x[height];
  SAMPAN_UNROLL
  for (int p = 0; p < height; ++p) x[p] = load_words(a[p] + at);
  for_constants<words * vectors>([&](auto index) SAMPAN_LAMBDA {
    constexpr int i = decltype(index)::value;
    const Vec weights = next;
    if (i + 1 < words * vectors) next = load(b + (i + 1) * lanes);
    SAMPAN_UNROLL
    for (int p = 0; p < height; ++p)
      accumulate_lane<i / vectors>(sums[p * vectors + i % vectors], weights, x[p]);
    fence_loads();
  });
}

}  // namespace sampan::kernels::SAMPAN_ISA
