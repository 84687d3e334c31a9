// What the products share: cutting a run of pixels into tiles, and finishing a tile.
#pragma once

#include "kernels/simd/declarations.h"

namespace sampan::kernels::SAMPAN_ISA {

/// Finishes the sums of `height` pixels from `first` on, `vectors` for each, whose bias is already in.
template <int height, int vectors>
SAMPAN_INLINE void finish(Vec* sums, const Sink& sink, int64_t first) {
  const Part last(sink.columns - (vectors - 1) * lanes);
  if (sink.addend) {
    const int64_t step = sink.addend_step;
    const float* addend = sink.addend + first * step;
    SAMPAN_UNROLL
    for (int p = 0; p < height; ++p, addend += step) {
      SAMPAN_UNROLL
      for (int v = 0; v < vectors; ++v) {
        sums[p * vectors + v] += v + 1 < vectors ? load(addend + v * lanes) : last.load(addend + v * lanes);
      }
    }
  }
  activate<height * vectors>(sums, sink.activation);
  const int64_t step = sink.c_step;
  float* c = sink.c + first * step;
  SAMPAN_UNROLL
  for (int p = 0; p < height; ++p, c += step) {
    SAMPAN_UNROLL
    for (int v = 0; v + 1 < vectors; ++v) store(c + v * lanes, sums[p * vectors + v]);
    last.store(c + (vectors - 1) * lanes, sums[p * vectors + vectors - 1]);
  }
}

SAMPAN_INLINE Vec bias_vector(const Sink& sink, int v) {
  return sink.bias ? load(sink.bias + v * lanes) : Vec{};
}

SAMPAN_INLINE void prefetch(uintptr_t address) {
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);  // NOLINT(performance-no-int-to-ptr)
}

/// Fetches one tile's share of the rows ahead.
SAMPAN_INLINE void prefetch_rows(Lookahead& lookahead) {
  uintptr_t address = lookahead.rows;
  for (int64_t i = lookahead.lines; i > 0; --i, address += 64) prefetch(address);
  lookahead.rows = address;
}

/// Where the next tile starts, in Tiles or DotTiles.
struct Cursor {
  const float* pixel;
  int64_t left_in_row;
  Lookahead lookahead;

  template <class T>
  SAMPAN_INLINE explicit Cursor(const T& t)
      : pixel(t.a), left_in_row(t.row_pixels > 0 ? t.row_pixels : t.pixels + 1), lookahead(t.lookahead) {}

  /// Moves past `height` pixels, and gives their addresses.
  template <int height, class T>
  SAMPAN_INLINE void take(const T& t, const float** a) {
    if (left_in_row > height) {
      SAMPAN_UNROLL
      for (int p = 0; p < height; ++p) a[p] = pixel + p * t.pixel_step;
      pixel += height * t.pixel_step;
      left_in_row -= height;
      return;
    }
    SAMPAN_UNROLL
    for (int p = 0; p < height; ++p) {
      a[p] = pixel;
      const bool wraps = --left_in_row == 0;
      pixel += wraps ? t.row_step - (t.row_pixels - 1) * t.pixel_step : t.pixel_step;
      left_in_row = wraps ? t.row_pixels : left_in_row;
    }
  }
};

template <int tallest, class F>
SAMPAN_INLINE void with_height(int64_t height, const F& f) {
  if (height == tallest) return f(Count<tallest>{});
  if constexpr (tallest > 1) with_height<tallest - 1>(height, f);
}

/// Covers `pixels` with the fewest tiles, of heights that differ by at most one, so that none is left short.
/// Calls `f(height, first pixel, number of tiles)` once or twice.
template <int tallest, class F>
SAMPAN_INLINE void for_tiles(int64_t pixels, const F& f) {
  int64_t tiles = (pixels + tallest - 1) / tallest;
  for (int64_t first = 0; tiles > 0;) {
    const int64_t left = pixels - first;
    const int64_t height = (left + tiles - 1) / tiles;
    const int64_t count = left - tiles * (height - 1);
    with_height<tallest>(height, [&](auto constant) SAMPAN_LAMBDA { f(constant, first, count); });
    first += count * height;
    tiles -= count;
  }
}

}  // namespace sampan::kernels::SAMPAN_ISA
