// What the products of 16-bit floats share.
#pragma once

#include "kernels/simd/dot_tiles.h"

namespace sampan::kernels::SAMPAN_ISA {

using Shorts = uint16_t __attribute__((vector_size(lanes * 2)));

#ifdef __ARM_FEATURE_SVE
/// SVE leaves a narrowed number in the lane that it came from.
SAMPAN_INLINE Shorts even_shorts(svuint16_t spread) {
  const Vec packed = svreinterpret_f32_u16(svuzp1_u16(spread, spread));
  Shorts shorts;
  __builtin_memcpy(&shorts, &packed, sizeof shorts);
  return shorts;
}
#endif

/// Dots::prepare.
template <Shorts (*rounded)(Vec)>
void prepare_shorts(const void* in, int64_t in_step, int64_t pixels, int64_t count, float* out,
                    int64_t out_step) {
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

}  // namespace sampan::kernels::SAMPAN_ISA
