// Finishing the sums of a narrow product or filter, while they are in registers.
#pragma once

#include "kernels/simd/bytes.h"

namespace sampan::kernels::SAMPAN_ISA {

/// Where a tile's vectors lie among the sink's columns. Only a lone vector can be short of columns.
template <int vectors, bool may_be_short = vectors == 1>
struct Columns {
  static constexpr bool whole = !may_be_short;
  int64_t first, count;

  SAMPAN_INLINE int64_t operator[](int v) const {
    return v > 0 && v == vectors - 1 ? first + count - lanes : first + v * lanes;
  }
  SAMPAN_INLINE auto floats() const {
    if constexpr (whole) {
      return Whole{};
    } else {
      return Part(count);
    }
  }
};

/// Calls `f(y[p][v], p, v)` for all of a tile, a column of vectors at a time so that its constants stay
/// loaded.
template <int height, int vectors, class F>
SAMPAN_INLINE void for_each_sum(Vec* y, const F& f) {
  SAMPAN_UNROLL
  for (int v = 0; v < vectors; ++v) {
    SAMPAN_UNROLL
    for (int p = 0; p < height; ++p) f(y[p * vectors + v], p, v);
    fence_loads();
  }
}

/// Everything that comes before the activation. Without `bytes`, the addend is floats.
template <int height, int vectors, bool bytes, class Place>
SAMPAN_INLINE void scale_and_add(Vec* y, const DotSink& sink, int64_t pixel, Place at) {
  const float *const scales = sink.scales, *const bias = sink.bias;
  if (const float* own = bytes ? sink.pixel_scales : nullptr)
    for_each_sum<height, vectors>(y, [&](Vec& sum, int p, int) SAMPAN_LAMBDA { sum *= own[pixel + p]; });
  const int64_t step = sink.addend_step;
  if (const Coding coding = sink.addend_coding; bytes && coding.scales) {
    const uint8_t* const addend = static_cast<const uint8_t*>(sink.addend) + pixel * step;
    for_each_sum<height, vectors>(y, [&](Vec& sum, int p, int v) SAMPAN_LAMBDA {
      const Vec scale = load(coding.scales + at[v] * coding.varies);
      const Vec shift = load(bias + at[v]) - scale * load(coding.zeros + at[v] * coding.varies);
      const uint8_t* const from = addend + p * step + at[v];
      const Vec added = to_floats(at.whole ? load_bytes(from) : BytePart{at.count}.load(from));
      sum = sum * load(scales + at[v]) + (added * scale + shift);
    });
    return;
  }
  for_each_sum<height, vectors>(
      y, [&](Vec& sum, int, int v) SAMPAN_LAMBDA { sum = sum * load(scales + at[v]) + load(bias + at[v]); });
  if (!sink.addend) return;
  const float* const addend = static_cast<const float*>(sink.addend) + pixel * step;
  for_each_sum<height, vectors>(
      y, [&](Vec& sum, int p, int v) SAMPAN_LAMBDA { sum += at.floats().load(addend + p * step + at[v]); });
}

/// The activation, and the stores of the first `kept` pixels. Without `bytes`, the result is floats.
template <int height, int vectors, bool bytes, class Place>
SAMPAN_INLINE void activate_and_store(Vec* y, const DotSink& sink, int64_t pixel, Place at,
                                      int64_t kept = height) {
  activate<height * vectors>(y, sink.activation);
  const int64_t step = sink.c_step;
  const Coding& coding = sink.coding;
  // The pixels that are not kept are stored first, where the last that is kept will follow.
  const auto place = [&](int i)
                         SAMPAN_LAMBDA { return least(i / vectors, kept - 1) * step + at[i % vectors]; };
  constexpr int last = height * vectors - 1;
  if (!bytes || !coding.scales) {
    float* const c = static_cast<float*>(sink.c) + pixel * step;
    SAMPAN_UNROLL
    for (int i = last; i >= 0; --i) at.floats().store(c + place(i), y[i]);
    return;
  }
  const float *const scales = coding.scales, *const zeros = coding.zeros;
  const int64_t varies = coding.varies;
  for_each_sum<height, vectors>(y, [&](Vec& sum, int, int v) SAMPAN_LAMBDA {
    sum = sum * load(scales + at[v] * varies) + (load(zeros + at[v] * varies) + rounder);
  });
  const Vec low = splat(coding.low + rounder), high = splat(coding.high + rounder);
  SAMPAN_UNROLL
  for (int i = 0; i <= last; ++i) y[i] = clamp(y[i], low, high);
  uint8_t* const c = static_cast<uint8_t*>(sink.c) + pixel * step;
  if (!at.whole && at.count < lanes) {
    SAMPAN_UNROLL
    for (int i = last; i >= 0; --i) BytePart{at.count}.store(c + place(i), y[i]);
    return;
  }
  SAMPAN_UNROLL
  for (int i = last; i >= 0; i -= 2)
    store_bytes(c + place(i), y[i], c + place(most(i - 1, 0)), y[most(i - 1, 0)]);
}

}  // namespace sampan::kernels::SAMPAN_ISA
