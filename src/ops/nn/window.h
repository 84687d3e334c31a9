#pragma once

#include "ops/type.h"

namespace sampan {

/// The most that a window's cells, stride, dilation or padding may be. Their products with a size then fit in
/// 63 bits.
constexpr int64_t max_window = 1 << 20;

/// Throws unless a window may have so many cells along an axis.
void require_taps(int64_t taps);

/// How a filter or a pool steps along one spatial axis.
struct Stepping {
  int64_t stride = 1, dilation = 1;
  int64_t before = 0, after = 0;
  /// Pad so that there are ceil(size / stride) outputs, the odd cell last, in place of `before` and `after`.
  bool same = false;

  /// With `same` turned into explicit padding, for an input of `size`.
  Stepping resolved(int64_t size, int64_t taps) const;
  /// The number of windows; dynamic if `size` is. With `ceil`, a last window may overhang the padding.
  int64_t outputs(int64_t size, int64_t taps, bool ceil = false) const;
  /// Throws unless the numbers are in range: all at most `max_window`, stride and dilation positive.
  void check() const;

  bool operator==(const Stepping&) const = default;
};

/// One for each of 1 to 3 spatial axes.
using Window = std::vector<Stepping>;

}  // namespace sampan
