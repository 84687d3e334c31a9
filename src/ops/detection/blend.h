#pragma once

#include <cstdint>

namespace sampan {

/// sums += weight · pixel, for `channels` floats.
inline void blend(float* __restrict sums, const float* __restrict pixel, float weight, int64_t channels) {
  // The fixed length lets the compiler use vectors.
  constexpr int64_t block = 8;
  int64_t c = 0;
  for (; c + block <= channels; c += block) {
#pragma GCC unroll 8
    for (int64_t i = 0; i < block; ++i) sums[c + i] += weight * pixel[c + i];
  }
  for (; c < channels; ++c) sums[c] += weight * pixel[c];
}

}  // namespace sampan
