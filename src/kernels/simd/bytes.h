// Between vectors and bytes.
#pragma once

#include "kernels/dots.h"
#include "kernels/simd/vector.h"

namespace sampan::kernels::SAMPAN_ISA {

SAMPAN_INLINE IntVec load_ints(const void* from) { return IntVec(load(from)); }
SAMPAN_INLINE Vec to_floats(IntVec v) { return __builtin_convertvector(v, Vec); }

#if !defined(__x86_64__) && !defined(__ARM_FEATURE_SVE)
/// In the first lane.
SAMPAN_INLINE uint8x16_t load_four_bytes(const uint8_t* from) {
#ifdef __aarch64__
  uint8x16_t bytes;
  asm("ldr %s0, %1" : "=w"(bytes) : "m"(*reinterpret_cast<const uint8_t(*)[4]>(from)));
  return bytes;
#else
  int32_t bytes = 0;
  __builtin_memcpy(&bytes, from, sizeof bytes);
  return uint8x16_t(bytes + IntVec{});
#endif
}
#endif

/// A byte for each lane.
SAMPAN_INLINE IntVec load_bytes(const uint8_t* from) {
#if defined(__AVX512F__)
  return IntVec(_mm512_maskz_cvtepu8_epi32(0xFFFF, _mm_loadu_si128(reinterpret_cast<const __m128i*>(from))));
#elif defined(__AVX2__)
  return IntVec(_mm256_cvtepu8_epi32(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(from))));
#elif defined(__x86_64__)
  int32_t bytes = 0;
  __builtin_memcpy(&bytes, from, sizeof bytes);
  return IntVec(_mm_unpacklo_epi16(_mm_unpacklo_epi8(_mm_cvtsi32_si128(bytes), __m128i{}), __m128i{}));
#elif defined(__ARM_FEATURE_SVE)
  return svld1ub_s32(svptrue_b32(), from);
#elif defined(__aarch64__)
  return IntVec(vqtbl1q_u8(load_four_bytes(from), uint8x16_t(lane_numbers() | ~0xFF)));
#else
  return IntVec(vmovl_u16(vget_low_u16(vmovl_u8(vget_low_u8(load_four_bytes(from))))));
#endif
}

/// The lowest byte of each lane, for two vectors at once, which share the shuffles.
SAMPAN_INLINE void store_bytes(uint8_t* first, Vec a, uint8_t* second, Vec b) {
#if defined(__AVX512F__)
  _mm_storeu_si128(reinterpret_cast<__m128i*>(first), _mm512_maskz_cvtepi32_epi8(0xFFFF, __m512i(a)));
  _mm_storeu_si128(reinterpret_cast<__m128i*>(second), _mm512_maskz_cvtepi32_epi8(0xFFFF, __m512i(b)));
#elif defined(__AVX2__)
  const __m256i mixed = _mm256_blend_epi16(__m256i(a), _mm256_slli_epi32(__m256i(b), 16), 0xAA);
  const __m256i sorted = _mm256_shuffle_epi8(mixed, _mm256_set1_epi64x(0x0E0A06020C080400));
  const __m128i both =
      _mm_unpacklo_epi32(_mm256_castsi256_si128(sorted), _mm256_extracti128_si256(sorted, 1));
  _mm_storel_epi64(reinterpret_cast<__m128i*>(first), both);
  _mm_storeh_pi(reinterpret_cast<__m64*>(second), __m128(both));
#elif defined(__x86_64__)
  const __m128i shorts = _mm_packs_epi32(__m128i(IntVec(a) & 255), __m128i(IntVec(b) & 255));
  const auto both = IntVec(_mm_packus_epi16(shorts, shorts));
  const int32_t low = both[0], high = both[1];
  __builtin_memcpy(first, &low, 4);
  __builtin_memcpy(second, &high, 4);
#elif defined(__ARM_FEATURE_SVE)
  svst1b_u32(svptrue_b32(), first, svreinterpret_u32_f32(a));
  svst1b_u32(svptrue_b32(), second, svreinterpret_u32_f32(b));
#else
  const auto both = uint32x2_t(vmovn_u16(vuzpq_u16(uint16x8_t(a), uint16x8_t(b)).val[0]));
  const uint32_t low = both[0], high = both[1];
  __builtin_memcpy(first, &low, 4);
  __builtin_memcpy(second, &high, 4);
#endif
}

/// The first `count` bytes, from one to a whole vector's.
struct BytePart {
  int64_t count;

#if defined(__AVX512F__)
  SAMPAN_INLINE IntVec load(const uint8_t* from) const {
    return IntVec(_mm512_maskz_cvtepu8_epi32(0xFFFF, _mm_maskz_loadu_epi8(Part(count).mask, from)));
  }
  SAMPAN_INLINE void store(uint8_t* to, Vec v) const {
    _mm_mask_storeu_epi8(to, Part(count).mask, _mm512_maskz_cvtepi32_epi8(0xFFFF, __m512i(v)));
  }
#else
  SAMPAN_INLINE IntVec load(const uint8_t* from) const {
    uint8_t bytes[lanes] = {};
    if (count < lanes) copy(from, bytes);
    return load_bytes(count < lanes ? bytes : from);
  }
  SAMPAN_INLINE void store(uint8_t* to, Vec v) const {
    uint8_t bytes[lanes];
    store_bytes(bytes, v, count < lanes ? bytes : to, v);
    if (count < lanes) copy(bytes, to);
  }

  /// Not a loop, which would become a call.
  SAMPAN_INLINE void copy(const uint8_t* from, uint8_t* to) const {
    if (lanes > 4 && count & 4) __builtin_memcpy(to, from, 4);
    if (count & 2) __builtin_memcpy(to + (count & 4), from + (count & 4), 2);
    if (count & 1) to[count - 1] = from[count - 1];
  }
#endif
};

}  // namespace sampan::kernels::SAMPAN_ISA
