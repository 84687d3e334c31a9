// The table of integer products, and the making of words from bytes.
#include "kernels/simd/integers/form.h"

namespace sampan::kernels::SAMPAN_ISA {
namespace {

/// A vector's worth of bytes to words.
template <int terms, int offset>
SAMPAN_INLINE void prepare_vector(const uint8_t* from, void* to) {
  if constexpr (terms == 4) {
    store(to, Vec(load_ints(from) ^ static_cast<int32_t>(offset * 0x01010101U)));
  } else {
#if defined(__AVX512F__)
    store(to,
          Vec(_mm512_maskz_cvtepu8_epi16(~0U, _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from)))));
#elif defined(__AVX2__)
    store(to, Vec(_mm256_cvtepu8_epi16(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from)))));
#elif !defined(__x86_64__) && !defined(__ARM_FEATURE_SVE)
    store(to, Vec(vmovl_u8(vld1_u8(from))));
#else
    using Bytes = uint8_t __attribute__((vector_size(lanes * 2)));
    using Shorts = int16_t __attribute__((vector_size(lanes * 4)));
    Bytes bytes;
    __builtin_memcpy(&bytes, from, sizeof bytes);
    store(to, Vec(__builtin_convertvector(bytes, Shorts)));
#endif
  }
}

template <int terms, int offset>
void prepare(const void* in, int64_t in_step, int64_t pixels, int64_t count, float* out, int64_t out_step) {
  constexpr int size = 4 / terms, chunk = terms * lanes;
  if (in_step == count && out_step * terms == count) count *= pixels, pixels = 1;
  for (const auto* from = static_cast<const uint8_t*>(in); pixels > 0;
       --pixels, from += in_step, out += out_step) {
    auto* const to = reinterpret_cast<uint8_t*>(out);
    if (count % terms != 0) __builtin_memset(out + count / terms, 0, 4);
    if (count >= chunk) {
      for (int64_t i = 0; i + chunk < count; i += chunk)
        prepare_vector<terms, offset>(from + i, to + i * size);
      prepare_vector<terms, offset>(from + count - chunk, to + (count - chunk) * size);
      continue;
    }
    for (int64_t i = 0; i < count; ++i) {
      const auto term = static_cast<int16_t>(from[i] - offset);
      __builtin_memcpy(to + i * size, &term, size);
    }
  }
}

#if defined(__AVX2__) && !defined(SAMPAN_FOUR_BYTES)
#define SAMPAN_HAS_SHORTCUT

/// A third quicker than widening the bytes first.
struct SaturatingPairs : TileSizes<2> {
  using Sum = IntVec;
  static constexpr bool bytes = true;

  SAMPAN_INLINE static void add(IntVec& sum, Vec word, Vec weights) {
    IntVec products;
    asm("vpmaddubsw %3, %2, %1; vpmaddwd %4, %1, %1; vpaddd %1, %0, %0"
        : "+v"(sum), "=&v"(products)
        : "v"(word), "v"(weights), "v"(0x10001 + IntVec{}));
  }
  SAMPAN_INLINE static Vec total(IntVec sum) { return to_floats(sum); }
};

template <int offset>
constexpr Dots shortcut(const Dots* next) {
  Dots dots = dots_of<SaturatingPairs>(4, prepare<4, offset>);
  dots.offset = offset;
  dots.shortcut = next;
  return dots;
}

/// The second is for what follows a ReLU in Paddle's models, which uses only the upper half of the bytes.
constexpr Dots upper_half = shortcut<128>(nullptr), any_bytes = shortcut<0>(&upper_half);
#endif

}  // namespace

extern const Dots integers = [] {
  Dots dots = dots_of<Integers>(Integers::terms, prepare<Integers::terms, Integers::offset>);
  dots.offset = Integers::offset;
  dots.stacked_rows = Integers::terms == 4 ? 4 : 1;
  dots.depthwise = byte_depthwise;
#ifdef SAMPAN_HAS_SHORTCUT
  dots.shortcut = &any_bytes;
#endif
  return dots;
}();

}  // namespace sampan::kernels::SAMPAN_ISA
