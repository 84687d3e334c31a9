// Products of bfloat16, with sums in float32.
#include "kernels/simd/dot_tiles.h"

namespace sampan::kernels::SAMPAN_ISA {
namespace {

using Shorts = uint16_t __attribute__((vector_size(lanes * 2)));

struct Bfloats : TileSizes<0> {
  using Sum = Vec;
  static constexpr bool bytes = false;

  SAMPAN_INLINE static void add(Vec& sum, Vec word, Vec weights) {
#if defined(__AVX512BF16__)
    asm("vdpbf16ps %2, %1, %0" : "+v"(sum) : "v"(word), "v"(weights));
#else
    sum += Vec(IntVec(word) & ~0xFFFF) * Vec(IntVec(weights) & ~0xFFFF);
    sum += Vec(IntVec(word) << 16) * Vec(IntVec(weights) << 16);
#endif
  }
  SAMPAN_INLINE static Vec total(Vec sum) { return sum; }
};

/// To the nearest, and halves to even.
SAMPAN_INLINE Shorts rounded(Vec x) {
#if defined(__AVX512BF16__)
  return Shorts(_mm512_maskz_cvtneps_pbh(0xFFFF, x));
#else
  using Bits = uint32_t __attribute__((vector_size(lanes * 4)));
  const auto bits = Bits(x);
  return __builtin_convertvector((x == x ? bits + 0x7FFF + (bits >> 16 & 1) : bits | 0x400000) >> 16, Shorts);
#endif
}

void prepare(const void* in, int64_t in_step, int64_t pixels, int64_t count, float* out, int64_t out_step) {
  if (in_step == count && out_step * 2 == count) count *= pixels, pixels = 1;
  for (const auto* from = static_cast<const float*>(in); pixels > 0;
       --pixels, from += in_step, out += out_step) {
    int64_t i = 0;
    for (; i + lanes <= count; i += lanes) {
      const Shorts terms = rounded(load(from + i));
      __builtin_memcpy(out + i / 2, &terms, sizeof terms);
    }
    if (i == count) continue;
    const Shorts terms = rounded(Part(count - i).load(from + i));
    Vec words{};
    __builtin_memcpy(&words, &terms, sizeof terms);
    Part((count - i + 1) / 2).store(out + i / 2, words);
  }
}

}  // namespace

extern const Dots bfloats = dots_of<Bfloats>(2, prepare);

}  // namespace sampan::kernels::SAMPAN_ISA
