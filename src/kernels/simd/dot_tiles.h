// The product of any narrow form. A Form has
//
//   Sum                                  A vector of sums. A panel's first row is of this type.
//   bytes                                Whether it multiplies integers, whose sinks may hold bytes.
//   max_vectors, tile_pixels(vectors)    As for floats.
//   add(Sum&, Vec word, Vec weights)     Adds to each lane the products of its terms.
//   total(Sum)                           As floats.
//   longest_sum                          Optional: the most words that a Sum takes without losing digits.
#pragma once

#include "kernels/simd/dot_sink.h"
#include "kernels/simd/tile.h"

#ifndef __x86_64__
#include "kernels/simd/arm_dots.h"
#endif

namespace sampan::kernels::SAMPAN_ISA {

#ifdef __x86_64__
/// The tiles of a form whose `add` needs `spare` registers of its own.
template <int spare>
struct TileSizes {
  static constexpr int max_vectors = registers == 32 ? 4 : 3;
  static constexpr int tile_pixels(int vectors) {
    return static_cast<int>(least((registers - vectors - 1 - spare) / vectors, 8));
  }
};

/// Adds `count` words of each pixel, from a[p] + at on.
template <class Form, int height, int vectors, int count>
SAMPAN_INLINE void add_words(typename Form::Sum* sums, const float* const* a, int64_t at, const float* b) {
  SAMPAN_UNROLL
  for (int i = 0; i < count; ++i) {
    Vec weights[vectors];
    load_pinned(b + i * vectors * lanes, weights);
    SAMPAN_UNROLL
    for (int p = 0; p < height; ++p) {
      int32_t word = 0;
      __builtin_memcpy(&word, a[p] + at + i, sizeof word);
      const auto x = Vec(word + IntVec{});
      SAMPAN_UNROLL
      for (int v = 0; v < vectors; ++v) Form::add(sums[p * vectors + v], x, weights[v]);
    }
    fence_loads();
  }
}

template <class Form, int height, int vectors>
SAMPAN_INLINE void reorder_sums(typename Form::Sum* /*sums*/) {}
#endif

/// Where a form with a `longest_sum` sets its sums aside as floats.
template <class Form, int count>
struct Carry {
  static constexpr bool is_needed = requires { Form::longest_sum; };
  Vec totals[count];
  int64_t words = 0;

  SAMPAN_INLINE void after_four_words(typename Form::Sum* sums) {
    if constexpr (is_needed) {
      if ((words += 4) % Form::longest_sum != 0) return;
      asm("" : : "r"(totals) : "memory");  // They belong in memory.
      SAMPAN_UNROLL
      for (int i = 0; i < count; ++i) {
        totals[i] = Form::total(sums[i]) + (words > Form::longest_sum ? totals[i] : Vec{});
        sums[i] = typename Form::Sum{};
      }
    }
  }

  SAMPAN_INLINE void add_to(Vec* y) const {
    if constexpr (is_needed) {
      if (words < Form::longest_sum) return;
      SAMPAN_UNROLL
      for (int i = 0; i < count; ++i) y[i] += totals[i];
    }
  }
};

template <class Form, int height, int vectors>
[[gnu::noinline]] void run_dot_tiles(const DotTiles& t, Cursor& cursor, int64_t first, int64_t count) {
  constexpr int row = vectors * lanes;
  for (; count > 0; --count, first += height) {
    const float* a[height];
    cursor.take<height>(t, a);
    typename Form::Sum sums[height * vectors];
    SAMPAN_UNROLL
    for (int i = 0; i < height * vectors; ++i) sums[i] = typename Form::Sum(load(t.b + i % vectors * lanes));
    reorder_sums<Form, height, vectors>(sums);
    Carry<Form, height * vectors> carry;

    prefetch_rows(cursor.lookahead);
    const float* b = t.b + row;
    uintptr_t lookahead = cursor.lookahead.address;
    for (int64_t r = 0; r < t.runs; ++r) {
      int64_t at = t.offsets[r];
      for (const int64_t end = at + (t.run & ~3); at != end; at += 4, b += 4 * row) {
        prefetch(lookahead += t.lookahead.step);
        add_words<Form, height, vectors, 4>(sums, a, at, b);
        carry.after_four_words(sums);
      }
      for (const int64_t end = at + (t.run & 3); at != end; ++at, b += row)
        add_words<Form, height, vectors, 1>(sums, a, at, b);
    }
    cursor.lookahead.address = lookahead;

    reorder_sums<Form, height, vectors>(sums);
    Vec y[height * vectors];
    SAMPAN_UNROLL
    for (int i = 0; i < height * vectors; ++i) y[i] = Form::total(sums[i]);
    carry.add_to(y);
    const Columns<vectors> at{t.column, t.columns};
    scale_and_add<height, vectors, Form::bytes>(y, *t.sink, t.pixel + first, at);
    activate_and_store<height, vectors, Form::bytes>(y, *t.sink, t.pixel + first, at);
  }
}

template <class Form, int vectors = Form::max_vectors>
void dot_product(const DotTiles& t) {
  if constexpr (vectors > 1) {
    if (t.vectors < vectors) return dot_product<Form, vectors - 1>(t);
  }
  Cursor cursor(t);
  for_tiles<Form::tile_pixels(vectors)>(
      t.pixels, [&](auto height, int64_t first, int64_t count) SAMPAN_LAMBDA {
        run_dot_tiles<Form, decltype(height)::value, vectors>(t, cursor, first, count);
      });
}

/// The table of a form, but for what only integers have.
template <class Form>
constexpr Dots dots_of(int terms, decltype(Dots::prepare) prepare) {
  return {terms,
          lanes,
          Form::max_vectors,
          {0, Form::tile_pixels(1), Form::tile_pixels(2), Form::tile_pixels(3), Form::tile_pixels(4)},
          prepare,
          dot_product<Form>};
}

}  // namespace sampan::kernels::SAMPAN_ISA
