// Products of float16, with Arm's arithmetic on them.
#include "kernels/simd/shorts.h"

namespace sampan::kernels::SAMPAN_ISA {
namespace {

/// A lane holds two sums in float16, one for each term of a word.
struct Halves : TileSizes<0> {
  using Sum = Vec;
  static constexpr bool bytes = false, has_lanes = false;
  /// Beyond so many words, rounding would cost more digits than it already has in the terms.
  static constexpr int longest_sum = 128;

  template <int>
  SAMPAN_INLINE static void add_lane(Vec& sum, Vec weights, Vec word) {
#ifdef __ARM_FEATURE_SVE
    asm("fmla %0.h, %3/m, %1.h, %2.h" : "+w"(sum) : "w"(weights), "w"(word), "Upl"(svptrue_b8()));
#else
    asm("fmla %0.8h, %1.8h, %2.8h" : "+w"(sum) : "w"(weights), "w"(word));
#endif
  }

  SAMPAN_INLINE static Vec total(Vec sum) {
#ifdef __ARM_FEATURE_SVE
    const svfloat16_t halves = svreinterpret_f16_f32(sum);
    const svbool_t all = svptrue_b8();
    return svadd_f32_x(all, svcvt_f32_f16_x(all, halves), svcvt_f32_f16_x(all, svtrn2_f16(halves, halves)));
#else
    const auto halves = float16x8_t(sum);
    return vpaddq_f32(vcvt_f32_f16(vget_low_f16(halves)), vcvt_high_f32_f16(halves));
#endif
  }
};

SAMPAN_INLINE Shorts rounded(Vec x) {
#ifdef __ARM_FEATURE_SVE
  return even_shorts(svreinterpret_u16_f16(svcvt_f16_f32_x(svptrue_b8(), x)));
#else
  return Shorts(vcvt_f16_f32(x));
#endif
}

}  // namespace

extern const Dots halves = dots_of<Halves>(2, prepare_shorts<rounded>);

}  // namespace sampan::kernels::SAMPAN_ISA
