// Functions of vectors, good to a few units in the last place of their largest values.
#pragma once

#include "kernels/simd/vector.h"

namespace sampan::kernels::SAMPAN_ISA {

SAMPAN_INLINE Vec magnitude(Vec x) { return Vec(IntVec(x) & INT32_MAX); }
SAMPAN_INLINE Vec with_sign_of(Vec size, Vec x) { return Vec(IntVec(size) | (IntVec(x) & INT32_MIN)); }

/// By Horner's rule, from the constant term up.
template <class... Rest>
SAMPAN_INLINE Vec polynomial(Vec x, float constant, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return splat(constant);
  } else {
    return polynomial(x, rest...) * x + constant;
  }
}

/// x = n ln 2 + r with |r| <= ln 2 / 2, so exp(x) = 2^n exp(r), and Taylor's series to r^6 gives exp(r).
SAMPAN_INLINE Vec exponential(Vec x) {
  x = clamp(x, splat(-110), splat(90));
  const Vec shifted = x * 1.44269504F + rounder, n = shifted - rounder;
  const Vec r = x - n * 0.693359375F + n * 2.12194440e-4F;
  const Vec series = polynomial(r, 1.F, 1.F, 0.5F, 1.F / 6, 1.F / 24, 1.F / 120, 1.F / 720);
#ifdef __AVX512F__
  return _mm512_maskz_scalef_ps(0xFFFF, series, n);
#else
  // In two factors, so that the result can overflow or vanish.
  const IntVec whole = IntVec(shifted) - IntVec(splat(rounder)), half = whole >> 1;
  return series * Vec((half + 127) << 23) * Vec((whole - half + 127) << 23);
#endif
}

SAMPAN_INLINE Vec logistic(Vec x) { return 1 / (1 + exponential(-x)); }

SAMPAN_INLINE Vec hyperbolic_tangent(Vec x) {
  const Vec size = magnitude(x);
  const Vec near_zero = x * polynomial(x * x, 1.F, -1.F / 3, 2.F / 15, -17.F / 315, 62.F / 2835);
  return size < 0.3F ? near_zero : with_sign_of(1 - 2 / (exponential(size + size) + 1), x);
}

/// 1 - erf(x) for x >= 0, within 1.5e-7 (Abramowitz and Stegun, 7.1.26).
SAMPAN_INLINE Vec error_tail(Vec x) {
  const Vec t = 1 / (1 + 0.3275911F * x);
  return t * polynomial(t, 0.254829592F, -0.284496736F, 1.421413741F, -1.453152027F, 1.061405429F) *
         exponential(-x * x);
}

SAMPAN_INLINE Vec error_function(Vec x) {
  const Vec size = magnitude(x);
  const Vec near_zero =
      1.12837917F * x * polynomial(x * x, 1.F, -1.F / 3, 0.1F, -1.F / 42, 1.F / 216, -1.F / 1320);
  return size < 0.5F ? near_zero : with_sign_of(1 - error_tail(size), x);
}

SAMPAN_INLINE Vec gelu(Vec x) {
  const Vec tail = 0.5F * error_tail(magnitude(x) * 0.70710678F);
  return x * (x < 0 ? tail : 1 - tail);
}

}  // namespace sampan::kernels::SAMPAN_ISA
