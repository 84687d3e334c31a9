// The float32 product that kernels.h describes under Tiles.
#include "kernels/simd/tile.h"

#ifndef __x86_64__
#include "kernels/simd/arm.h"
#endif

namespace sampan::kernels::SAMPAN_ISA {
namespace {

/// Adds up each column's `group` neighbouring lanes, which leaves the columns in order at the front.
template <int vectors, int group>
SAMPAN_INLINE void fold_groups(Vec* row) {
  if constexpr (group > 1) {
    SAMPAN_UNROLL
    for (int v = 0; v < vectors; v += 2) row[v / 2] = add_pairs(row[v], row[v + 1 < vectors ? v + 1 : v]);
    fold_groups<(vectors + 1) / 2, group / 2>(row);
  }
}

template <int height, int vectors, int group>
[[gnu::noinline]] void run_tiles(const Tiles& t, Cursor& cursor, int64_t first, int64_t count) {
  for (; count > 0; --count, first += height) {
    const float* a[height];
    cursor.take<height>(t, a);

    Vec sums[height * vectors];
    SAMPAN_UNROLL
    for (int v = 0; v < vectors; ++v) {
      const Vec start = group == 1 ? bias_vector(t.sink, v) : Vec{};
      SAMPAN_UNROLL
      for (int p = 0; p < height; ++p) sums[p * vectors + v] = start;
    }

    const auto step = [&](const float* b, int64_t at) SAMPAN_LAMBDA {
      Vec weights[vectors];
      load_pinned(b, weights);
      SAMPAN_UNROLL
      for (int p = 0; p < height; ++p) {
        const Vec x = repeat<group>(a[p] + at);
        SAMPAN_UNROLL
        for (int v = 0; v < vectors; ++v) accumulate(sums[p * vectors + v], x, weights[v]);
      }
      fence_loads();
    };
    prefetch_rows(cursor.lookahead);
    const float* b = t.b;
    const int32_t* offset = t.offsets;
    uintptr_t lookahead = cursor.lookahead.address;
    for (const int32_t* end = offset + (t.in_fours ? t.steps & ~3 : 0); offset != end; offset += 4) {
      const int64_t at = *offset;
#ifndef __x86_64__
      if constexpr (group == 1) {
        prefetch(lookahead += 2 * t.lookahead.step);
        add_by_lane<Floats, height, vectors, 4>(sums, a, at, b);
        b += 4 * vectors * lanes;
        continue;
      }
#endif
      SAMPAN_UNROLL
      for (int i = 0; i < 4; ++i, b += vectors * lanes) {
        // The tallest tiles have no general register to spare for looking ahead, and their panels are small.
        if (height <= 8 && i % 2 == 0) prefetch(lookahead += t.lookahead.step);
        step(b, at + i * group);
      }
    }
    cursor.lookahead.address = lookahead;
    for (const int32_t* end = t.offsets + t.steps; offset != end; ++offset, b += t.b_step) step(b, *offset);

    if constexpr (group == 1) {
      finish<height, vectors>(sums, t.sink, first);
    } else {
      constexpr int folded = (vectors + group - 1) / group;
      Vec columns[height * folded];
      SAMPAN_UNROLL
      for (int p = 0; p < height; ++p) {
        fold_groups<vectors, group>(sums + p * vectors);
        SAMPAN_UNROLL
        for (int v = 0; v < folded; ++v)
          columns[p * folded + v] = sums[p * vectors + v] + bias_vector(t.sink, v);
      }
      finish<height, folded>(columns, t.sink, first);
    }
  }
}

template <int vectors, int group>
void run_panel(const Tiles& t) {
  Cursor cursor(t);
  for_tiles<tile_pixels(vectors)>(t.pixels, [&](auto height, int64_t first, int64_t count) SAMPAN_LAMBDA {
    run_tiles<decltype(height)::value, vectors, group>(t, cursor, first, count);
  });
}

}  // namespace

void product(const Tiles& t) {
  if (t.group == 1) {
    if (t.vectors == 1) return run_panel<1, 1>(t);
    if (t.vectors == 2) return run_panel<2, 1>(t);
    if (t.vectors == 3) return run_panel<3, 1>(t);
    return run_panel<max_vectors, 1>(t);
  }
  if (t.group == 2) return t.vectors == 1 ? run_panel<1, 2>(t) : run_panel<3, 2>(t);
  return t.group == lanes ? run_panel<1, lanes>(t) : run_panel<1, lanes / 2>(t);
}

double spin_arithmetic(int64_t rounds) {
  constexpr int chains = registers - 4;
  Vec sums[chains], x = splat(0.5F), y = splat(static_cast<float>(rounds));
  SAMPAN_UNROLL
  for (int i = 0; i < chains; ++i) sums[i] = splat(static_cast<float>(i));
  for (int64_t round = 0; round < rounds; ++round) {
    SAMPAN_UNROLL
    for (Vec& sum : sums) sum = sum * x + y;
  }
  Vec total{};
  SAMPAN_UNROLL
  for (const Vec& sum : sums) total += sum;
  const volatile float kept = total[0];
  static_cast<void>(kept);
  return 2.0 * lanes * chains * static_cast<double>(rounds);
}

}  // namespace sampan::kernels::SAMPAN_ISA
