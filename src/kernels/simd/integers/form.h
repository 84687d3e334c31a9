// How the instruction set that is being compiled multiplies bytes by int8 weights, with exact sums. The
// instructions are spelled out, since with every register taken the compilers' own choices spill.
#pragma once

#include "kernels/simd/dot_tiles.h"

namespace sampan::kernels::SAMPAN_ISA {

#if defined(__AVX512VNNI__) || defined(__AVXVNNI__) || defined(SAMPAN_EMULATED)
#define SAMPAN_FOUR_BYTES

/// Four unsigned bytes times four signed ones.
struct Terms : TileSizes<0> {
  static constexpr int terms = 4, offset = 0;

  SAMPAN_INLINE static void add(IntVec& sum, Vec word, Vec weights) {
#if defined(__AVX512VNNI__)
    asm("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(word), "v"(weights));
#elif defined(__AVXVNNI__)
    asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sum) : "x"(word), "x"(weights));
#else
    const auto a = __m256i(word), b = __m256i(weights);
    sum += IntVec(_mm256_madd_epi16(_mm256_srli_epi16(a, 8), _mm256_srai_epi16(b, 8))) +
           IntVec(_mm256_madd_epi16(__m256i(IntVec(a) & 0xFF00FF),
                                    _mm256_srai_epi16(_mm256_slli_epi16(b, 8), 8)));
#endif
  }
};

#elif defined(__ARM_FEATURE_DOTPROD)

/// Four signed bytes times four.
struct Terms : TileSizes<0> {
  static constexpr int terms = 4, offset = 128;

  SAMPAN_INLINE static void add(IntVec& sum, Vec word, Vec weights) {
    asm("sdot" SAMPAN_OPERANDS("%0.4s, %1.16b, %2.16b", "%0.s, %1.b, %2.b")
        : "+w"(sum)
        : "w"(weights), "w"(word));
  }
  template <int lane>
  SAMPAN_INLINE static void add_lane(IntVec& sum, Vec weights, Vec x) {
    asm("sdot" SAMPAN_OPERANDS("%0.4s, %1.16b, %2.4b[%3]", "%0.s, %1.b, %2.b[%3]")
        : "+w"(sum)
        : "w"(weights), SAMPAN_LANE_OF(x), "i"(lane));
  }

#ifdef __ARM_FEATURE_MATMUL_INT8
  static constexpr bool in_pairs = true;

  SAMPAN_INLINE static void add_matrix(IntVec& sum, Vec weights, Vec x) {
    asm("smmla" SAMPAN_OPERANDS("%0.4s, %1.16b, %2.16b", "%0.s, %1.b, %2.b")
        : "+w"(sum)
        : "w"(weights), "w"(x));
  }
#endif
};

#elif !defined(__x86_64__)

/// Two 16-bit integers times two. Bytes would be no quicker: exact sums take an smull and a sadalp for each
/// eight products, as many instructions as here, and neither goes by lane.
struct Terms : TileSizes<registers == 32 ? 1 : 0> {
  static constexpr int terms = 2, offset = 0;

  /// The first terms of the four columns, then the second ones.
  SAMPAN_INLINE static Vec arranged(Vec weights) {
#ifdef __arm__
    asm("vuzp.16 %e0, %f0" : "+w"(weights));
    return weights;
#else
    return Vec(
        vqtbl1q_u8(uint8x16_t(weights), uint8x16_t{0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15}));
#endif
  }

  template <int lane>
  SAMPAN_INLINE static void add_lane(IntVec& sum, Vec weights, Words x) {
#ifdef __arm__
    asm("vmlal.s16 %q0, %e1, %P2[%c3]" : "+w"(sum) : "w"(weights), "x"(x), "i"(2 * lane));
    asm("vmlal.s16 %q0, %f1, %P2[%c3]" : "+w"(sum) : "w"(weights), "x"(x), "i"(2 * lane + 1));
#else
    asm("smlal %0.4s, %1.4h, %2.h[%3]" : "+w"(sum) : "w"(weights), "x"(x), "i"(2 * lane));
    asm("smlal2 %0.4s, %1.8h, %2.h[%3]" : "+w"(sum) : "w"(weights), "x"(x), "i"(2 * lane + 1));
#endif
  }

  /// Depthwise filters use floats instead.
  static void add(IntVec& sum, Vec word, Vec weights);
};

#else

/// Two 16-bit integers times two. The older instruction for bytes can saturate, so it is only a shortcut.
struct Terms : TileSizes<1> {
  static constexpr int terms = 2, offset = 0;

  SAMPAN_INLINE static void add(IntVec& sum, Vec word, Vec weights) {
#if defined(__AVX2__)
    IntVec products;
    asm("vpmaddwd %3, %2, %1; vpaddd %1, %0, %0" : "+v"(sum), "=&v"(products) : "v"(word), "v"(weights));
#else
    IntVec products;
    asm("movdqa %2, %1; pmaddwd %3, %1; paddd %1, %0" : "+x"(sum), "=&x"(products) : "x"(word), "x"(weights));
#endif
  }
};

#endif

struct Integers : Terms {
  using Sum = IntVec;
  static constexpr bool bytes = true;
  SAMPAN_INLINE static Vec total(IntVec sum) { return to_floats(sum); }
};

/// Puts a byte for each lane in place `index` of its word. The places before it are kept, and those after it
/// are zero.
template <int index>
SAMPAN_INLINE IntVec stack_bytes(IntVec words, const uint8_t* from) {
  if constexpr (index == 0) return load_bytes(from);
#if defined(__AVX512F__)
  // Loading the bytes into all four quarters is free, and then one shuffle both spreads and merges them.
  const __m512i quarters =
      _mm512_maskz_broadcast_i32x4(0xFFFF, _mm_loadu_si128(reinterpret_cast<const __m128i*>(from)));
  return IntVec(_mm512_mask_shuffle_epi8(__m512i(words), 0x1111111111111111ULL << index, quarters,
                                         __m512i(lane_numbers() * 0x01010101)));
#elif defined(__aarch64__) && !defined(__ARM_FEATURE_SVE)
  // A place past the table's end keeps its byte.
  const IntVec places = lane_numbers() << 8 * index | static_cast<int32_t>(~(0xFFU << 8 * index));
  return IntVec(vqtbx1q_u8(uint8x16_t(words), load_four_bytes(from), uint8x16_t(places)));
#else
  return words | load_bytes(from) << 8 * index;
#endif
}

void byte_depthwise(const ByteDepthwise& depthwise);

}  // namespace sampan::kernels::SAMPAN_ISA
