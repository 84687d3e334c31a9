#include "ops/nn/window.h"

#include <algorithm>

namespace sampan {

void require_taps(int64_t taps) {
  require(taps >= 1 && taps <= max_window, "a window must have 1 to 2^20 cells along an axis, not {}", taps);
}

Stepping Stepping::resolved(int64_t size, int64_t taps) const {
  if (!same) return *this;
  const int64_t reach = (ceil_div(size, stride) - 1) * stride + (taps - 1) * dilation + 1;
  const int64_t total = std::max<int64_t>(reach - size, 0);
  return {stride, dilation, total / 2, total - total / 2};
}

int64_t Stepping::outputs(int64_t size, int64_t taps, bool ceil) const {
  if (size < 0 || taps < 0) return Shape::dynamic;
  require_taps(taps);
  const Stepping padded = resolved(size, taps);
  const int64_t span = (taps - 1) * dilation + 1;
  // Paddle's division truncates, so a window that overhangs by less than a stride still counts.
  const int64_t count = (size + padded.before + padded.after - span + (ceil ? stride - 1 : 0)) / stride + 1;
  require(count > 0 || size == 0, "a window of {} does not fit in {} cells with padding of {} and {}", span,
          size, padded.before, padded.after);
  return std::max<int64_t>(count, 0);
}

void Stepping::check() const {
  require(stride >= 1 && stride <= max_window, "a stride must lie between 1 and 2^20, not {}", stride);
  require(dilation >= 1 && dilation <= max_window, "a dilation must lie between 1 and 2^20, not {}",
          dilation);
  require(std::min(before, after) >= 0 && std::max(before, after) <= max_window,
          "padding must lie between 0 and 2^20, not {} and {}", before, after);
}

}  // namespace sampan
