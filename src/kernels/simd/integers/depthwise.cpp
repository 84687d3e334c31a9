// With a dot product of four, a word holds one column of four rows. With only two, floats are as quick.
#include "kernels/simd/blocks.h"
#include "kernels/simd/integers/form.h"

namespace sampan::kernels::SAMPAN_ISA {
namespace {

constexpr int stack = Integers::terms == 4 ? 4 : 1;

/// Adds `rows` rows of taps, which are one stack.
template <int taps_x, int stride, int block, int rows, int columns>
SAMPAN_INLINE void add_rows(Vec* sums, const uint8_t* const (*table)[columns], int64_t at,
                            const float* filter) {
  Vec taps[taps_x];
  load_pinned(filter, taps);
  SAMPAN_UNROLL
  for (int column = 0; column < columns; ++column) {
#ifndef __x86_64__
    if (column % 2 == 0) fence_loads();
#endif
    IntVec words = stack_bytes<0>(IntVec{}, table[0][column] + at);
    if constexpr (rows > 1) words = stack_bytes<1>(words, table[1][column] + at);
    if constexpr (rows > 2) words = stack_bytes<2>(words, table[2][column] + at);
    if constexpr (rows > 3) words = stack_bytes<3>(words, table[3][column] + at);
    const Vec in =
        stack == 1 ? to_floats(words) : Vec(words ^ static_cast<int32_t>(Integers::offset * 0x01010101U));
    SAMPAN_UNROLL
    for (int j = 0; j < taps_x; ++j) {
      const int p = column - j;
      if (p < 0 || p % stride != 0 || p / stride >= block) continue;
      if constexpr (stack == 1) {
        accumulate(sums[p / stride], in, taps[j]);
      } else {
        auto sum = IntVec(sums[p / stride]);
        Integers::add(sum, in, taps[j]);
        sums[p / stride] = Vec(sum);
      }
    }
  }
}

template <int taps, int stride, int block>
[[gnu::noinline]] void depthwise_blocks(const ByteDepthwise& d) {
  constexpr int columns = (block - 1) * stride + taps, stacks = (taps + stack - 1) / stack;
  const WindowOn<uint8_t> w = d.window;
  const DotSink& sink = d.sink;
  const auto compute = [&](const auto& table, int64_t x, int64_t moved) SAMPAN_LAMBDA {
    const float* filter = d.filter;
    for (int64_t next_c = 0; next_c < w.channels; next_c += lanes, filter += (1 + stacks * taps) * lanes) {
      const int64_t c = least(next_c, w.channels - lanes), at = moved + c;
      for (int64_t y = 0; y < w.out_rows; ++y) {
        Vec sums[block];
        SAMPAN_UNROLL
        for (Vec& sum : sums) sum = load(filter);
        const auto* rows = table + y * w.row_step;
        const float* from = filter + lanes;
#pragma GCC unroll 1
        for (int i = 0; i < taps / stack; ++i, rows += stack, from += taps * lanes)
          add_rows<taps, stride, block, stack>(sums, rows, at, from);
        if constexpr (taps % stack != 0) add_rows<taps, stride, block, taps % stack>(sums, rows, at, from);

        const Vec scale = load(sink.scales + c), bias = load(sink.bias + c);
        SAMPAN_UNROLL
        for (Vec& sum : sums) sum = (stack == 1 ? sum : to_floats(IntVec(sum))) * scale + bias;
        // Only the narrowest block meets rows that are narrower still.
        activate_and_store<block, 1, true>(sums, sink, y * w.out_width + x, Columns<1, false>{c, lanes},
                                           block == 4 ? least(w.out_width, block) : block);
      }
    }
  };
  for_blocks<columns, stride, block>(w, d.padding, compute);
}

template <int taps, int stride>
void depthwise_rows(const ByteDepthwise& d) {
  with_block(d.window.out_width,
             [&](auto block) { depthwise_blocks<taps, stride, decltype(block)::value>(d); });
}

}  // namespace

void byte_depthwise(const ByteDepthwise& d) {
  const bool skips = d.window.stride_x == 2;
  if (d.window.taps_x == 3) return skips ? depthwise_rows<3, 2>(d) : depthwise_rows<3, 1>(d);
  if (d.window.taps_x == 5) return skips ? depthwise_rows<5, 2>(d) : depthwise_rows<5, 1>(d);
  depthwise_rows<7, 1>(d);
}

}  // namespace sampan::kernels::SAMPAN_ISA
