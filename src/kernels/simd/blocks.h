// How depthwise kernels walk along a row: `block` pixels of one vector of channels at a time, so that each
// loaded pixel feeds a whole row of taps. The addresses come from a table in which the padding has a pixel of
// its own, so the borders run the same code. A last block or vector that would overhang moves back and
// computes some outputs twice.
#pragma once

#include "kernels/simd/declarations.h"

namespace sampan::kernels::SAMPAN_ISA {

/// Calls `f(table, x, moved)` for each block, whose pixels are at table[row][column] + moved. Null rows have
/// no entries.
template <int columns, int stride, int block, class Element, class F>
SAMPAN_INLINE void for_blocks(const WindowOn<Element>& w, const Element* padding, const F& f) {
  const int64_t rows = (w.out_rows - 1) * w.row_step + w.taps_y;
  const Element* table[Depthwise::max_rows][columns];
  int64_t table_left = -1;  // If the table holds no padding, the column that it starts at.
  for (int64_t next = 0; next < w.out_width; next += block) {
    const int64_t x = most(least(next, w.out_width - block), 0), left = x * stride - w.left;
    const bool inside = left >= 0 && left + columns <= w.width;
    if (!inside || table_left < 0) {
      for (int64_t r = 0; r < rows; ++r) {
        if (!w.rows[r]) continue;
        SAMPAN_UNROLL
        for (int i = 0; i < columns; ++i) {
          const bool real = static_cast<uint64_t>(left + i) < static_cast<uint64_t>(w.width);
          table[r][i] = real ? w.rows[r] + (left + i) * w.channels : padding;
        }
      }
      table_left = inside ? left : -1;
    }
    f(table, x, inside ? (left - table_left) * w.channels : 0);
  }
}

/// Calls `f` with the block that covers a row of `width` outputs with the least work.
template <class F>
SAMPAN_INLINE void with_block(int64_t width, const F& f) {
  constexpr int wide = registers == 32 ? 10 : 8;
  const auto cost = [&](int block) {
    return width < block ? INT64_MAX : (width + block - 1) / block * (block + 2);
  };
  if (width < 7) return f(Count<4>{});
  if (cost(7) < cost(wide)) return f(Count<7>{});
  f(Count<wide>{});
}

}  // namespace sampan::kernels::SAMPAN_ISA
