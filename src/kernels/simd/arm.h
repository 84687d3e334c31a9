// Arm multiplies by one lane of a register, so a single load brings a pixel's next terms for a whole tile
// row. The instructions are spelled out, since with every register taken the compilers' own choices spill.
#pragma once

#include "kernels/simd/vector.h"

// On 64-bit Arm: an instruction's operands as NEON and as SVE spell them, and the registers that can give a
// lane.
#ifdef __ARM_FEATURE_SVE
#define SAMPAN_OPERANDS(neon, sve) " " sve
#define SAMPAN_LANE_OF "y"
#else
#define SAMPAN_OPERANDS(neon, sve) " " neon
#define SAMPAN_LANE_OF "w"
#endif

namespace sampan::kernels::SAMPAN_ISA {

/// Words are neighbouring 32-bit words of a pixel. Armv7 can spare only half a register for them. SVE picks a
/// lane within each 128 bits, so there they are repeated.
#ifdef __arm__
using Words = float32x2_t;
constexpr int words = 2;
#else
using Words = Vec;
constexpr int words = 4;
#endif

/// A `count` of 1 repeats the word.
template <int count>
SAMPAN_INLINE Words load_words(const float* from) {
#ifdef __arm__
  return count == 1 ? vld1_dup_f32(from) : vld1_f32(from);
#else
  if constexpr (count > 1) return repeat<count>(from);
  int32_t word = 0;
  __builtin_memcpy(&word, from, sizeof word);
  return Vec(word + IntVec{});
#endif
}

struct Floats {
  /// The weights as `add_lane` wants them.
  SAMPAN_INLINE static Vec arranged(Vec weights) { return weights; }

  /// sum += weights * x[lane]
  template <int lane>
  SAMPAN_INLINE static void add_lane(Vec& sum, Vec weights, Words x) {
#ifdef __arm__
    asm("vmla.f32 %q0, %q1, %P2[%c3]" : "+w"(sum) : "w"(weights), "t"(x), "i"(lane));
#else
    asm("fmla" SAMPAN_OPERANDS("%0.4s, %1.4s, %2.s[%3]", "%0.s, %1.s, %2.s[%3]")
        : "+w"(sum)
        : "w"(weights), SAMPAN_LANE_OF(x), "i"(lane));
#endif
  }
};

/// Calls `f(Count<i>{})` for each i below `count`.
template <int count, class F>
SAMPAN_INLINE void for_constants(const F& f) {
  if constexpr (count > 1) for_constants<count - 1>(f);
  f(Count<count - 1>{});
}

/// Adds `count` words of each pixel, from a[p] + at on, loading `at_once` of them at a time. It holds one
/// register for each pixel, and two of weights: the next is on its way while this one is used, for the sake
/// of cores that run in order.
template <class Form, int height, int vectors, int count, int at_once = (count < words ? count : words),
          class Sum>
SAMPAN_INLINE void add_by_lane(Sum* sums, const float* const* a, int64_t at, const float* b) {
  Vec next = load(b);
  Words x[height];
  for_constants<count * vectors>([&](auto index) SAMPAN_LAMBDA {
    constexpr int i = decltype(index)::value, word = i / vectors;
    if constexpr (i % (at_once * vectors) == 0) {
      SAMPAN_UNROLL
      for (int p = 0; p < height; ++p) x[p] = load_words<at_once>(a[p] + at + word);
    }
    const Vec weights = Form::arranged(next);
    if (i + 1 < count * vectors) next = load(b + (i + 1) * lanes);
    SAMPAN_UNROLL
    for (int p = 0; p < height; ++p)
      Form::template add_lane<word % at_once>(sums[p * vectors + i % vectors], weights, x[p]);
    fence_loads();
  });
}

}  // namespace sampan::kernels::SAMPAN_ISA
