// The transforms of Winograd's F(4x4, 3x3), at the points 0, +-a, +-b and infinity. With a = 1 / sqrt(2) and
// b = sqrt(2) the rounding error is a few times smaller than at the usual 1 and 2.
#include "kernels/simd/declarations.h"

namespace sampan::kernels::SAMPAN_ISA {
namespace {

constexpr float a = 0.70710678F, b = 1.41421356F;

SAMPAN_INLINE void transform_input(Vec* d) {
  const Vec even_a = d[4] - 2 * d[2], odd_a = d[3] - 2 * d[1];
  const Vec even_b = d[4] - 0.5F * d[2], odd_b = d[3] - 0.5F * d[1];
  d[0] = d[0] + d[4] - 2.5F * d[2];
  d[5] = d[1] + d[5] - 2.5F * d[3];
  d[1] = even_a + a * odd_a;
  d[2] = even_a - a * odd_a;
  d[3] = even_b + b * odd_b;
  d[4] = even_b - b * odd_b;
}

/// From six values to the first four.
SAMPAN_INLINE void transform_output(Vec* m) {
  const Vec sum_a = m[1] + m[2], odd_a = (m[1] - m[2]) * a;
  const Vec sum_b = m[3] + m[4], odd_b = (m[3] - m[4]) * b;
  m[0] = m[0] + sum_a + sum_b;
  m[1] = odd_a + odd_b;
  m[2] = 0.5F * sum_a + (sum_b + sum_b);
  m[3] = 0.5F * odd_a + m[5] + 2 * odd_b;
}

/// How much of each of three taps goes into each of six values.
constexpr float filter_weights[6][3] = {{1, 0, 0},
                                        {-1 / 1.5F, -a / 1.5F, -0.5F / 1.5F},
                                        {-1 / 1.5F, a / 1.5F, -0.5F / 1.5F},
                                        {1.F / 6, b / 6, 2.F / 6},
                                        {1.F / 6, -b / 6, 2.F / 6},
                                        {0, 0, 1}};

template <bool inside>
SAMPAN_INLINE void input_tile(const WinogradRow& r, int64_t left, float* out) {
  for (int64_t c = 0; c < r.channels; c += lanes) {
    const Part part(r.channels - c);
    Vec across[6][6];
    SAMPAN_UNROLL
    for (int i = 0; i < 6; ++i) {
      SAMPAN_UNROLL
      for (int j = 0; j < 6; ++j) {
        const bool real =
            inside || (r.rows[i] && static_cast<uint64_t>(left + j) < static_cast<uint64_t>(r.width));
        across[i][j] = real ? part.load(r.rows[i] + (left + j) * r.pixel_step + c) : Vec{};
      }
      transform_input(across[i]);
    }
    float* to = out + c;
    SAMPAN_UNROLL
    for (int j = 0; j < 6; ++j) {
      Vec down[6];
      SAMPAN_UNROLL
      for (int i = 0; i < 6; ++i) down[i] = across[i][j];
      transform_input(down);
      SAMPAN_UNROLL
      for (int i = 0; i < 6; ++i, to += r.element_step) store(to, down[i]);
    }
  }
}

}  // namespace

// Element 6 * j + i of a tile belongs to its row i and column j. Tiles are padded to whole vectors.
void winograd_input(const WinogradRow& row) {
  const WinogradRow r = row;
  const bool rows_inside = r.rows[0] && r.rows[5];
  for (int64_t t = 0; t < r.tiles; ++t) {
    const int64_t left = r.first_x + 4 * t;
    float* out = r.transformed + t * r.tile_step;
    if (rows_inside && left >= 0 && left + 6 <= r.width) {
      input_tile<true>(r, left, out);
    } else {
      input_tile<false>(r, left, out);
    }
  }
}

void winograd_output(const WinogradRow& row) {
  const WinogradRow r = row;
  for (int64_t t = 0; t < r.tiles; ++t) {
    const int64_t left = r.first_x + 4 * t, columns = r.width - left;
    for (int64_t c = 0; c < r.channels; c += lanes) {
      const Part part(r.channels - c);
      const float* from = r.transformed + t * r.tile_step + c;
      Vec down[6][6];
      SAMPAN_UNROLL
      for (auto& column : down) {
        SAMPAN_UNROLL
        for (int i = 0; i < 6; ++i, from += r.element_step) column[i] = part.load(from);
        transform_output(column);
      }
      const Vec bias = load(r.bias + c);
      const int64_t at = left * r.pixel_step + c;
      SAMPAN_UNROLL
      for (int i = 0; i < 4; ++i) {
        if (!r.rows[i]) break;
        Vec across[6];
        SAMPAN_UNROLL
        for (int j = 0; j < 6; ++j) across[j] = down[j][i];
        transform_output(across);
        SAMPAN_UNROLL
        for (int j = 0; j < 4; ++j) {
          across[j] += bias;
          if (r.addends[i] && j < columns) across[j] += part.load(r.addends[i] + at + j * r.pixel_step);
        }
        activate<4>(across, r.activation);
        SAMPAN_UNROLL
        for (int j = 0; j < 4; ++j) {
          if (j < columns) part.store(r.rows[i] + at + j * r.pixel_step, across[j]);
        }
      }
    }
  }
}

void winograd_filter(const float* const* taps, int64_t count, int element, float* out) {
  float weights[9];
  for (int t = 0; t < 9; ++t)
    weights[t] = filter_weights[element % 6][t / 3] * filter_weights[element / 6][t % 3];
  for_vectors(count, [&](int64_t c, auto part) SAMPAN_LAMBDA {
    Vec sum{};
    SAMPAN_UNROLL
    for (int t = 0; t < 9; ++t) sum += part.load(taps[t] + c) * weights[t];
    part.store(out + c, sum);
  });
}

}  // namespace sampan::kernels::SAMPAN_ISA
