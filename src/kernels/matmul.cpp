#include "kernels/matmul.h"

#include <algorithm>

#include "core/elements.h"
#include "kernels/panels.h"

namespace sampan::kernels {
namespace {

/// The most terms in one pass. The scratch space holds a panel of so many rows, and then their offsets.
constexpr int64_t depth = 448;
static_assert(depth * (max_panel_width + 1) <= multiply_scratch);

/// Copies `terms` rows of a panel's columns from `b` into the layout that the product kernel reads.
void pack_panel(const Kernels& kernels, const Panel& panel, const Matrix& b, int64_t terms, float* out) {
  if (b.column == 1) return arrange_panel(kernels, panel, b.data, b.row, terms, out);
  const int64_t width = int64_t{panel.vectors} * kernels.lanes;
  if (panel.columns < width) std::fill_n(out, terms * width, 0.F);
  if (b.row == 1) return kernels.transpose(b.data, b.column, panel.columns, terms, nullptr, out, width);
  for (int64_t k = 0; k < terms; ++k) {
    for (int64_t n = 0; n < panel.columns; ++n) out[k * width + n] = b.data[k * b.row + n * b.column];
  }
}

}  // namespace

void multiply(const Kernels& kernels, const MatrixProduct& p, float* scratch) {
  if (p.k == 0 && !p.accumulate) {
    for (int64_t i = 0; i < p.m * p.n; ++i) p.c[i / p.n * p.c_row + i % p.n] = p.bias ? p.bias[i % p.n] : 0;
  }
  const int64_t widest = int64_t{kernels.max_vectors} * kernels.lanes;
  auto* const offsets = reinterpret_cast<int32_t*>(scratch + depth * max_panel_width);
  // The offsets of a's terms are 32 bits wide.
  const int64_t block = std::clamp<int64_t>(INT32_MAX / std::max<int64_t>(std::abs(p.a.column), 1), 1, depth);
  for (int64_t k = 0; k < p.k; k += block) {
    const int steps = static_cast<int>(std::min(block, p.k - k));
    for (int i = 0; p.a.column != 1 && i < steps; ++i) offsets[i] = static_cast<int32_t>(i * p.a.column);
    for (int64_t n = 0; n < p.n; n += widest) {
      const int columns = static_cast<int>(std::min(widest, p.n - n));
      const Panel panel{n, columns, static_cast<int>(ceil_div(columns, kernels.lanes))};
      const int64_t width = int64_t{panel.vectors} * kernels.lanes;
      const Matrix b{p.b.data + k * p.b.row + n * p.b.column, p.b.row, p.b.column};
      // A few rows of `a` would not repay the copy.
      const bool in_place = b.column == 1 && columns == width && (p.m <= 16 || b.row == width);
      if (!in_place) pack_panel(kernels, panel, b, steps, scratch);

      Sink sink{.c = p.c + n, .c_step = p.c_row, .columns = columns};
      if (p.accumulate || k > 0) {
        sink.addend = sink.c;
        sink.addend_step = p.c_row;
      } else if (p.bias) {
        sink.addend = p.bias + n;  // Unlike a sink's bias, an addend is not read past its end.
      }
      kernels.product({.a = p.a.data + k * p.a.column,
                       .pixels = p.m,
                       .pixel_step = p.a.row,
                       .offsets = p.a.column == 1 ? counting() : offsets,
                       .steps = steps,
                       .in_fours = p.a.column == 1 && (!in_place || b.row == width),
                       .b = in_place ? b.data : scratch,
                       .b_step = in_place ? b.row : width,
                       .vectors = panel.vectors,
                       .sink = sink,
                       .lookahead = {reinterpret_cast<uintptr_t>(scratch)}});
    }
  }
}

}  // namespace sampan::kernels
