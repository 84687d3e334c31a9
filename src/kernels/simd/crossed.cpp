// The crossed product that kernels.h describes, and the preparation of its rows and panels.
#include "kernels/simd/tile.h"

namespace sampan::kernels::SAMPAN_ISA {
namespace {

using crossed::max_steps;
using crossed::stream;

// Where a prepared row keeps its two numbers.
constexpr int scale_at = max_steps, pq_at = max_steps + 1;

/// sum += (p + v) * (q + u), in two spare registers and no more.
[[maybe_unused]] SAMPAN_INLINE void accumulate_crossed(Vec& sum, Vec p, Vec v, Vec q, Vec u) {
#ifdef __AVX512F__
  Vec first, second;
  asm("vaddps %3, %4, %1; vaddps %5, %6, %2; vfmadd231ps %1, %2, %0"
      : "+v"(sum), "=&v"(first), "=&v"(second)
      : "v"(p), "v"(v), "v"(q), "v"(u));
#else
  sum += (p + v) * (q + u);
#endif
}

// Five pixels of four vectors: 20 sums, the 8 vectors of u and v, p and q, and their two sums fill 32
// registers.
template <int height, int vectors>
[[gnu::noinline]] void run_tiles(const crossed::Tiles& t, Lookahead& next, int64_t first, int64_t count) {
  constexpr int width = vectors * lanes;
  const float* const sizes = t.b + int64_t{3} * width * t.steps;
  const int64_t lookahead_step = t.lookahead.step;
  uintptr_t lookahead = next.address;
  for (; count > 0; --count, first += height) {
    prefetch_rows(next);
    const float* const rows = t.rows + first * crossed::row;
    Vec sums[height * vectors];
    SAMPAN_UNROLL
    for (int p = 0; p < height; ++p) {
      SAMPAN_UNROLL
      for (int v = 0; v < vectors; ++v) {
        sums[p * vectors + v] = splat(rows[p * crossed::row + pq_at]) - load(sizes + width + v * lanes);
      }
    }
    const float* a = rows;
    for (const float* b = t.b; b != sizes; b += 3 * width, ++a) {
      Vec u[vectors], w[vectors];
      SAMPAN_UNROLL
      for (int v = 0; v < vectors; ++v) {
        u[v] = load(b + v * lanes);
        w[v] = load(b + width + v * lanes);
        pin(u[v]);
        pin(w[v]);
      }
      SAMPAN_UNROLL
      for (int p = 0; p < height; ++p) {
        const Vec x = splat(a[p * crossed::row]), y = splat(a[p * crossed::row + stream]);
        SAMPAN_UNROLL
        for (int v = 0; v < vectors; ++v) accumulate_crossed(sums[p * vectors + v], x, w[v], y, u[v]);
        fence_loads();
      }
      load_pinned(b + 2 * width, u);
      SAMPAN_UNROLL
      for (int p = 0; p < height; ++p) {
        const Vec x = splat(a[p * crossed::row + 2 * stream]);
        SAMPAN_UNROLL
        for (int v = 0; v < vectors; ++v) accumulate(sums[p * vectors + v], x, u[v]);
      }
      prefetch(lookahead += lookahead_step);
      fence_loads();
    }
    SAMPAN_UNROLL
    for (int v = 0; v < vectors; ++v) {
      const Vec size = load(sizes + v * lanes), bias = bias_vector(t.sink, v);
      SAMPAN_UNROLL
      for (int p = 0; p < height; ++p) {
        sums[p * vectors + v] = sums[p * vectors + v] * size * rows[p * crossed::row + scale_at] + bias;
      }
    }
    finish<height, vectors>(sums, t.sink, first);
  }
  next.address = lookahead;
}

template <int vectors>
void run_panel(const crossed::Tiles& t) {
  Lookahead lookahead = t.lookahead;
  for_tiles<crossed_pixels(vectors)>(t.pixels, [&](auto height, int64_t first, int64_t count) SAMPAN_LAMBDA {
    run_tiles<decltype(height)::value, vectors>(t, lookahead, first, count);
  });
}

/// The root mean square of a prepared row whose squares leave the range of a float.
[[gnu::noinline]] float extreme_size(const float* row, int steps) {
  double squares = 0;
  for (int s = 0; s < 3; ++s) {
    for (int j = 0; j < steps; ++j) squares += static_cast<double>(row[s * stream + j]) * row[s * stream + j];
  }
  const auto size = static_cast<float>(__builtin_sqrt(squares / (3 * steps)));
  return size < __FLT_MIN__ ? 0 : size;
}

}  // namespace

void crossed_product(const crossed::Tiles& t) {
  if constexpr (has_crossed) {
    if (t.vectors == 4) return run_panel<4>(t);
    if (t.vectors == 3) return run_panel<3>(t);
    return t.vectors == 2 ? run_panel<2>(t) : run_panel<1>(t);
  }
}

void prepare_crossed(const crossed::Rows& r) {
  const int steps = r.steps, plain = r.terms - 2 * steps;
  const float share = 1 / static_cast<float>(r.terms);
  // A few rows at a time, so that the long chain from a row's squares to its scale overlaps with its
  // neighbours'.
  constexpr int batch = 4;
  for (int64_t first = 0; first < r.pixels; first += batch) {
    const int64_t count = least(batch, r.pixels - first);
    float means[batch];
    for (int64_t i = 0; i < count; ++i) {
      const float* in = r.in + (first + i) * r.in_step;
      float* out = r.out + (first + i) * crossed::row;
      Vec squares[3] = {};
      const auto take = [&](int s, int j, auto part) SAMPAN_LAMBDA {
        const Vec x = part.load(in + s * steps + j) * load(r.balance + s * steps + j);
        squares[s] += x * x;
        store(out + s * stream + j, x);
      };
      int j = 0;
      for (; j + lanes <= plain; j += lanes) {
        SAMPAN_UNROLL
        for (int s = 0; s < 3; ++s) take(s, j, Whole{});
      }
      for (; j < steps; j += lanes) {
        SAMPAN_UNROLL
        for (int s = 0; s < 3; ++s) take(s, j, Part((s < 2 ? steps : plain) - j));
      }
      means[i] = sum_lanes(squares[0] + squares[1] + squares[2]) * share;
    }
    for (int64_t i = 0; i < count; ++i) {
      float* out = r.out + (first + i) * crossed::row;
      const float size =
          means[i] > 1e-30F && means[i] < 1e30F ? __builtin_sqrtf(means[i]) : extreme_size(out, steps);
      const Vec factor = splat(size == 0 ? 0 : 1 / size);
      Vec pq{};
      for (int j = 0; j < steps; j += lanes) {
        Vec x[3];
        SAMPAN_UNROLL
        for (int s = 0; s < 3; ++s) {
          x[s] = load(out + s * stream + j) * factor;
          store(out + s * stream + j, x[s]);
        }
        pq -= x[0] * x[1];
      }
      out[scale_at] = size;
      out[pq_at] = sum_lanes(pq);
    }
  }
}

void add_row_squares(const float* panel, int rows, int vectors, float* sums) {
  for (int k = 0; k < rows; ++k) {
    Vec squares{};
    for (int v = 0; v < vectors; ++v, panel += lanes) squares += load(panel) * load(panel);
    sums[k] += sum_lanes(squares);
  }
}

int normalize_crossed(float* panel, int steps, int vectors, const float* factors, float* substantial) {
  Vec live{};
  const int64_t width = int64_t{vectors} * lanes, rows = int64_t{3} * steps;
  for (float* column = panel; column != panel + width; column += lanes) {
    Vec squares{};
    for (int64_t k = 0; k < rows; ++k) {
      const Vec x = load(column + k * width) * factors[k];
      squares += x * x;
    }
    const Vec size = square_root(squares / static_cast<float>(rows));
    const Vec inverse = size > 1e-18F ? 1 / size : Vec{};
    for (int64_t k = 0; k < rows; ++k)
      store(column + k * width, load(column + k * width) * factors[k] * inverse);
    Vec uv{};
    for (int64_t j = 0; j < steps; ++j)
      uv += load(column + 3 * j * width) * load(column + (3 * j + 1) * width);
    store(column + rows * width, size);
    store(column + (rows + 1) * width, uv);
    live += inverse > 0 ? splat(1) : Vec{};
  }
  for (int64_t k = 0; k < rows; ++k) {
    Vec count{};
    for (int v = 0; v < vectors; ++v, panel += lanes)
      count += load(panel) * load(panel) > 1e-6F ? splat(1) : Vec{};
    substantial[k] += sum_lanes(count);
  }
  return static_cast<int>(sum_lanes(live));
}

}  // namespace sampan::kernels::SAMPAN_ISA
