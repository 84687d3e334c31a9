// What the translations of ops on maps share: the place of the channels, and how a window steps.
#pragma once

#include "formats/translate.h"
#include "ops/nn/window.h"

namespace sampan::formats {

/// An op's `data_format` or `data_layout`. Our ops compute channels-last, between `enter` and `leave`.
class Layout {
 public:
  explicit Layout(const Site& op);

  bool is_channels_last() const { return last_; }
  Value enter(Value x) const;
  Value leave(Value y) const;
  /// A vector with one element for each channel, shaped to broadcast against `x` in the op's own layout.
  Value per_channel(Value vector, Value x) const;

 private:
  bool last_;
};

/// From `strides`, `paddings`, `dilations` and `padding_algorithm`, for `axes` spatial axes.
Window read_window(const Site& op, int axes);

/// Those of a channels-last map with `count` of them.
Ints spatial_axes(int count);

/// `vector` shaped to broadcast along `axis` of a tensor of `rank`.
Value along_axis(Value vector, int axis, int rank);

}  // namespace sampan::formats
