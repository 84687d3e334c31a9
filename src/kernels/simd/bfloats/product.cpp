// Products of bfloat16, with sums in float32.
#include "kernels/simd/shorts.h"

namespace sampan::kernels::SAMPAN_ISA {
namespace {

struct Bfloats : TileSizes<0> {
  using Sum = Vec;
  static constexpr bool bytes = false;

#ifdef __aarch64__
  static constexpr bool in_pairs = true;

  template <int lane>
  SAMPAN_INLINE static void add_lane(Vec& sum, Vec weights, Vec x) {
    asm("bfdot" SAMPAN_OPERANDS("%0.4s, %1.8h, %2.2h[%3]", "%0.s, %1.h, %2.h[%3]")
        : "+w"(sum)
        : "w"(weights), SAMPAN_LANE_OF(x), "i"(lane));
  }
  SAMPAN_INLINE static void add_matrix(Vec& sum, Vec weights, Vec x) {
    asm("bfmmla" SAMPAN_OPERANDS("%0.4s, %1.8h, %2.8h", "%0.s, %1.h, %2.h")
        : "+w"(sum)
        : "w"(weights), "w"(x));
  }
#else
  SAMPAN_INLINE static void add(Vec& sum, Vec word, Vec weights) {
#if defined(__AVX512BF16__)
    asm("vdpbf16ps %2, %1, %0" : "+v"(sum) : "v"(word), "v"(weights));
#else
    sum += Vec(IntVec(word) & ~0xFFFF) * Vec(IntVec(weights) & ~0xFFFF);
    sum += Vec(IntVec(word) << 16) * Vec(IntVec(weights) << 16);
#endif
  }
#endif
  SAMPAN_INLINE static Vec total(Vec sum) { return sum; }
};

/// To the nearest, and halves to even.
SAMPAN_INLINE Shorts rounded(Vec x) {
#if defined(__AVX512BF16__)
  return Shorts(_mm512_maskz_cvtneps_pbh(0xFFFF, x));
#elif defined(__ARM_FEATURE_SVE)
  return even_shorts(svreinterpret_u16_bf16(svcvt_bf16_f32_x(svptrue_b8(), x)));
#elif defined(__aarch64__)
  Shorts shorts;
  asm("bfcvtn %0.4h, %1.4s" : "=w"(shorts) : "w"(x));
  return shorts;
#else
  using Bits = uint32_t __attribute__((vector_size(lanes * 4)));
  const auto bits = Bits(x);
  return __builtin_convertvector((x == x ? bits + 0x7FFF + (bits >> 16 & 1) : bits | 0x400000) >> 16, Shorts);
#endif
}

}  // namespace

extern const Dots bfloats = dots_of<Bfloats>(2, prepare_shorts<rounded>);

}  // namespace sampan::kernels::SAMPAN_ISA
