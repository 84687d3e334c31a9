// What the stages of several cores share.
#pragma once

#include <algorithm>

#include "ops/fused/layer.h"
#include "ops/nn/window.h"

namespace sampan::fused {

/// The input rows under these output rows.
Rows rows_under(Rows rows, const Stepping& stepping, int64_t taps, int64_t height);

/// A stage with a window.
class SlidingStage : public Stage {
 public:
  Rows needs(Rows rows) const override { return rows_under(rows, down_, taps_y_, from_.height); }

 protected:
  SlidingStage(const Window& window, int64_t taps_y, int64_t taps_x, const Extent& from, const Extent& to)
      : from_(from),
        to_(to),
        down_(window[0].resolved(from.height, taps_y)),
        across_(window[1].resolved(from.width, taps_x)),
        taps_y_(taps_y),
        taps_x_(taps_x) {
    row_work = 1.5 * static_cast<double>(to.row()) * static_cast<double>(taps_y * taps_x);
  }

  /// The scratch space of `slide`. A row's address takes the room of two floats.
  int64_t table_floats() const { return 2 * std::max<int64_t>(taps_y_, kernels::Depthwise::max_rows); }

  /// Calls `f(first output row, window)` until the job's rows are done. The padding's rows are at `padding`.
  /// The windows have no `out` yet.
  template <class Element, class F>
  void slide(const Job& job, const Element* padding, const F& f) const {
    // Neighbouring output rows share entries of the table, if no dilation or stride leaves gaps.
    const int64_t row_step = down_.dilation == 1 && down_.stride <= taps_y_ ? down_.stride : taps_y_;
    const int64_t most = std::max<int64_t>((kernels::Depthwise::max_rows - taps_y_) / row_step, 0) + 1;
    const auto** table = reinterpret_cast<const Element**>(job.scratch);
    for (int64_t y = job.rows.begin, count = 0; y < job.rows.end; y += count) {
      count = std::min(most, job.rows.end - y);
      for (int64_t r = 0; r < count; ++r) {
        for (int64_t i = r == 0 ? 0 : taps_y_ - row_step; i < taps_y_; ++i) {
          const int64_t source = (y + r) * down_.stride - down_.before + i * down_.dilation;
          const bool is_real = source >= 0 && source < from_.height && from_.width > 0;
          table[r * row_step + i] =
              is_real ? reinterpret_cast<const Element*>(job.in[0].bytes(source)) : padding;
        }
      }
      f(y, kernels::WindowOn<Element>{table, from_.width, from_.channels, static_cast<int>(taps_y_),
                                      static_cast<int>(taps_x_), across_.stride, across_.dilation,
                                      across_.before, row_step, nullptr, count, to_.width});
    }
  }

  Extent from_, to_;
  Stepping down_, across_;
  int64_t taps_y_, taps_x_;
};

/// Where a filter's taps fall in a copy of the rows under a band, which has their padding.
struct PaddedRows {
  PaddedRows(const Window& window, int64_t taps_y, int64_t taps_x, const Extent& from, const Extent& to)
      : down(window[0].resolved(from.height, taps_y)),
        across(window[1].resolved(from.width, taps_x)),
        taps_y(taps_y),
        width((to.width - 1) * across.stride + (taps_x - 1) * across.dilation + 1),
        before(std::min(across.before, width)),
        real(std::min(from.width, width - before)),
        row_stride(taps_y == 1 ? 1 : down.stride) {}

  /// How many there are for so many output rows.
  int64_t count(int64_t rows) const { return (rows - 1) * row_stride + (taps_y - 1) * down.dilation + 1; }
  /// The input row that the copy's row `r` stands for, in a band that starts at output row `first`.
  int64_t source(int64_t first, int64_t r) const {
    return first * down.stride - down.before + r * down.stride / row_stride;
  }
  /// The fewest output rows for which copying the overlap again costs little.
  int64_t least_rows() const { return ceil_div((taps_y - 1) * down.dilation, down.stride); }

  Stepping down, across;
  int64_t taps_y;
  /// The pixels in a row: all, those of padding at its start, and those of the map.
  int64_t width, before, real;
  /// Between the rows of two output rows. Rows that no tap touches are left out where that is easy.
  int64_t row_stride;
};

/// The pixels that repay a band for fetching all the weights again, from whichever cache they fit in.
inline int64_t least_pixels(int64_t weight_bytes) {
  if (weight_bytes > kernels::second_level_bytes) return 1024;
  return weight_bytes > kernels::second_level_bytes / 4 ? 96 : 48;
}

/// The shape that `op`, a convolution or a product, makes of an input and a filter.
template <class T>
Shape shape_of_product(const T& op, const Type& x, const Shape& filter) {
  const Type weights{DType::f32, filter};
  const Type* types[] = {&x, &weights};
  return op.infer(Inputs(types))[0].shape;
}

/// Only a 1x1 convolution at stride 1 that at least halves or doubles its channels shrinks or grows.
Core::Growth growth_of(const Window& window, const Shape& filter, int64_t groups);
/// Such as "conv 3x3/2 16>32".
std::string describe_conv(const Window& window, const Shape& filter, int64_t groups);

}  // namespace sampan::fused
