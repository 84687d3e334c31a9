// Arm's part of dot_tiles.h. Here a Form has `add_lane` and `arranged`, as Floats does, in place of `add`.
// One that is `in_pairs` also has
//
//   add_matrix(Sum&, Vec weights, Vec x)    In each 128 bits, two columns times two pixels, for two words.
#pragma once

#include "kernels/simd/arm.h"
#include "kernels/simd/declarations.h"

namespace sampan::kernels::SAMPAN_ISA {

/// The tiles of a form that needs `spare` registers of its own.
template <int spare>
struct TileSizes {
  static constexpr int max_vectors = SAMPAN_ISA::max_vectors;
  static constexpr int tile_pixels(int vectors) {
    const int most = SAMPAN_ISA::tile_pixels(vectors);
    return spare == 0 ? most : static_cast<int>(least((registers - 2 - spare) / (vectors + 1), most));
  }

  static constexpr bool in_pairs = false, has_lanes = true;
  SAMPAN_INLINE static Vec arranged(Vec weights) { return weights; }
};

/// Swaps the odd lanes of `a` with the even ones of `b`.
template <class V>
SAMPAN_INLINE void exchange(V& a, V& b) {
  const Vec even = shuffle(Vec(a), Vec(b), [](int i) { return i % 2 == 0 ? i : lanes + i - 1; });
  b = V(shuffle(Vec(a), Vec(b), [](int i) { return i % 2 == 0 ? i + 1 : lanes + i; }));
  a = V(even);
}

/// Matrix instructions keep the sums of two pixels interleaved: the even columns in one vector, the odd ones
/// in the other. This goes between that order and the plain one, either way.
template <class Form, int height, int vectors>
SAMPAN_INLINE void reorder_sums(typename Form::Sum* sums) {
  if constexpr (Form::in_pairs) {
    SAMPAN_UNROLL
    for (int i = 0; i < height / 2 * vectors; ++i) {
      const int first = i + i / vectors * vectors;
      exchange(sums[first], sums[first + vectors]);
    }
  }
}

#ifdef __aarch64__
/// In each 128 bits, two words of one pixel and two of another. With a `count` of 1, each second word is
/// zero.
template <int count>
SAMPAN_INLINE Vec load_two_pixels(const float* first, const float* second) {
  uint64_t low = 0, high = 0;
  __builtin_memcpy(&low, first, 4 * count);
  __builtin_memcpy(&high, second, 4 * count);
#ifdef __ARM_FEATURE_SVE
  using Longs = uint64_t __attribute__((vector_size(lanes * 4)));
  const Longs both = svtrn1_u64(svdup_u64(low), svdup_u64(high));
  return Vec(both);
#else
  return Vec(uint64x2_t{low, high});
#endif
}

/// Adds one word of each pixel, or two. The panel stays as dot products have it, since a run may end on any
/// word: two shuffles of weights serve a whole column of the tile. A last odd pixel takes dot products.
template <class Form, int height, int vectors, int count>
SAMPAN_INLINE void add_in_pairs(typename Form::Sum* sums, const float* const* a, int64_t at, const float* b) {
  Vec x[(height + 1) / 2];
  SAMPAN_UNROLL
  for (int p = 0; p < height; p += 2)
    x[p / 2] = load_two_pixels<count>(a[p] + at, a[least(p + 1, height - 1)] + at);
  SAMPAN_UNROLL
  for (int v = 0; v < vectors; ++v) {
    Vec first = load(b + v * lanes), second = count == 2 ? load(b + (vectors + v) * lanes) : Vec{};
    if constexpr (height % 2 == 1) {
      Form::template add_lane<0>(sums[(height - 1) * vectors + v], first, x[height / 2]);
      if (count == 2) Form::template add_lane<1>(sums[(height - 1) * vectors + v], second, x[height / 2]);
    }
    exchange(first, second);
    SAMPAN_UNROLL
    for (int p = 0; p < height / 2 * 2; ++p)
      Form::add_matrix(sums[p * vectors + v], p % 2 == 0 ? first : second, x[p / 2]);
    fence_loads();
  }
}
#endif

template <class Form, int height, int vectors, int count>
SAMPAN_INLINE void add_words(typename Form::Sum* sums, const float* const* a, int64_t at, const float* b) {
  if constexpr (!Form::has_lanes) {
    add_by_lane<Form, height, vectors, count, 1>(sums, a, at, b);
  } else if constexpr (!Form::in_pairs || height == 1) {
    add_by_lane<Form, height, vectors, count>(sums, a, at, b);
  } else {
#ifdef __aarch64__
    SAMPAN_UNROLL
    for (int i = 0; i < count; i += 2)
      add_in_pairs<Form, height, vectors, least(count, 2)>(sums, a, at + i, b + i * vectors * lanes);
#endif
  }
}

}  // namespace sampan::kernels::SAMPAN_ISA
