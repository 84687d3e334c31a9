// Kernels that slide a window over each channel by itself.
#include "kernels/simd/blocks.h"

namespace sampan::kernels::SAMPAN_ISA {
namespace {

/// Adds one row of taps to a block of sums. Each input pixel is loaded once, for all the sums that it is
/// under.
template <int taps_x, int stride, int block, int columns>
SAMPAN_INLINE void add_row(Vec (&sums)[block], const float* const (&pixels)[columns], int64_t at,
                           const float* filter) {
  Vec taps[taps_x];
  load_pinned(filter, taps);
  SAMPAN_UNROLL
  for (int column = 0; column < columns; ++column) {
    Vec in = load(pixels[column] + at);
    pin(in);
    SAMPAN_UNROLL
    for (int j = 0; j < taps_x; ++j) {
      const int p = column - j;
      if (p < 0 || p % stride != 0 || p / stride >= block) continue;
#ifdef __arm__
      accumulate(sums[p / stride], in, taps[j]);
#else
      sums[p / stride] += in * taps[j];
#endif
    }
  }
}

template <int taps_x, int stride, int block>
[[gnu::noinline]] void depthwise_blocks(const Depthwise& d) {
  constexpr int columns = (block - 1) * stride + taps_x;
  const Window w = d.window;
  const Activation activation = d.activation;
  const auto compute = [&](const auto& table, int64_t x, int64_t moved) SAMPAN_LAMBDA {
    const float* filter = d.filter;
    for (int64_t next_c = 0; next_c < w.channels;
         next_c += lanes, filter += (1 + w.taps_y * taps_x) * lanes) {
      const int64_t c = least(next_c, w.channels - lanes), at = moved + c;
      for (int64_t y = 0; y < w.out_rows; ++y) {
        Vec sums[block];
        SAMPAN_UNROLL
        for (Vec& sum : sums) sum = load(filter);
        for (int i = 0; i < w.taps_y; ++i) {
          const int64_t r = y * w.row_step + i;
          if (w.rows[r]) add_row<taps_x, stride>(sums, table[r], at, filter + (1 + i * taps_x) * lanes);
        }
        activate<block>(sums, activation);
        float* out = w.out + (y * w.out_width + x) * w.channels + c;
        SAMPAN_UNROLL
        for (int p = 0; p < block; ++p, out += w.channels) store(out, sums[p]);
      }
    }
  };
  for_blocks<columns, stride, block>(w, d.zeros, compute);
}

/// For any window and any number of channels.
void depthwise_general(const Depthwise& d) {
  constexpr int block = 8;
  const Window w = d.window;
  const Part part(w.channels);
  for (int64_t y = 0; y < w.out_rows; ++y) {
    for (int64_t x = 0; x < w.out_width; x += block) {
      const float* filter = d.filter;
      for (int64_t next_c = 0; next_c < w.channels; next_c += lanes) {
        const int64_t c = most(0, least(next_c, w.channels - lanes));
        Vec sums[block];
        SAMPAN_UNROLL
        for (Vec& sum : sums) sum = load(filter);
        filter += lanes;
        for (int i = 0; i < w.taps_y; ++i, filter += int64_t{w.taps_x} * lanes) {
          const float* row = w.rows[y * w.row_step + i];
          for (int j = 0; row && j < w.taps_x; ++j) {
            const Vec tap = load(filter + int64_t{j} * lanes);
            int64_t column = x * w.stride_x - w.left + j * w.dilation_x;
            SAMPAN_UNROLL
            for (int p = 0; p < block; ++p, column += w.stride_x) {
              const bool real = static_cast<uint64_t>(column) < static_cast<uint64_t>(w.width);
              sums[p] += part.load(real ? row + column * w.channels + c : d.zeros) * tap;
            }
          }
        }
        activate<block>(sums, d.activation);
        SAMPAN_UNROLL
        for (int p = 0; p < block; ++p) {
          if (x + p < w.out_width) part.store(w.out + (y * w.out_width + x + p) * w.channels + c, sums[p]);
        }
      }
    }
  }
}

template <int taps_x, int stride>
void depthwise_rows(const Depthwise& d) {
  with_block(d.window.out_width,
             [&](auto block) { depthwise_blocks<taps_x, stride, decltype(block)::value>(d); });
}

template <bool largest>
void pool_rows(const Window& w, const float* row_factors, const float* column_factors) {
  float* out = w.out;
  for (int64_t y = 0; y < w.out_rows; ++y) {
    const float* const* rows = w.rows + y * w.row_step;
    for (int64_t x = 0; x < w.out_width; ++x, out += w.channels) {
      const int64_t left = x * w.stride_x - w.left;
      const int64_t begin = most(left, 0) * w.channels, end = least(left + w.taps_x, w.width) * w.channels;
      const auto fold = [&](auto vectors, int64_t c, auto part) SAMPAN_LAMBDA {
        constexpr int count = decltype(vectors)::value;
        Vec folded[count];
        SAMPAN_UNROLL
        for (Vec& v : folded) v = splat(largest ? -__FLT_MAX__ : 0);
        for (int i = 0; i < w.taps_y; ++i) {
          for (int64_t at = begin; rows[i] && at < end; at += w.channels) {
            SAMPAN_UNROLL
            for (int v = 0; v < count; ++v) {
              const Vec in = part.load(rows[i] + at + c + v * lanes);
              folded[v] = largest ? at_least(in, folded[v]) : folded[v] + in;
            }
          }
        }
        SAMPAN_UNROLL
        for (int v = 0; v < count; ++v) {
          part.store(out + c + v * lanes,
                     largest ? folded[v] : folded[v] * (row_factors[y] * column_factors[x]));
        }
      };
      int64_t c = 0;
      for (; c + 4 * lanes <= w.channels; c += 4 * lanes) fold(Count<4>{}, c, Whole{});
      for (; c < w.channels; c += lanes) fold(Count<1>{}, c, Part(w.channels - c));
    }
  }
}

}  // namespace

void depthwise(const Depthwise& d) {
  const Window& w = d.window;
  const bool fits = (w.out_rows - 1) * w.row_step + w.taps_y <= Depthwise::max_rows;
  if (fits && w.dilation_x == 1 && w.stride_x <= 2 && w.channels >= lanes && w.out_width >= 4) {
    if (w.taps_x == 3) return w.stride_x == 1 ? depthwise_rows<3, 1>(d) : depthwise_rows<3, 2>(d);
    if (w.taps_x == 5) return w.stride_x == 1 ? depthwise_rows<5, 1>(d) : depthwise_rows<5, 2>(d);
    if (w.taps_x == 7 && w.stride_x == 1) return depthwise_rows<7, 1>(d);
  }
  depthwise_general(d);
}

void pool(const Window& window, const float* row_factors, const float* column_factors) {
  if (row_factors) return pool_rows<false>(window, row_factors, column_factors);
  pool_rows<true>(window, nullptr, nullptr);
}

}  // namespace sampan::kernels::SAMPAN_ISA
