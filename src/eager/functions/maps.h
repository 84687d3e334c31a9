// Paddle's ways of naming a map's layout and padding.
#pragma once

#include "eager/function.h"
#include "ops/nn/window.h"

namespace sampan::eager {

/// A `data_format` such as "NCHW" or "NDHWC". The ops are channels-last, and the transposes to and fro are
/// views.
class Layout {
 public:
  Layout(const Argument& data_format, Value x);

  Value enter(Value x) const;
  Value leave(Value y) const;
  bool is_channels_last() const { return is_channels_last_; }

 private:
  bool is_channels_last_;
};

/// Padding is "SAME", "VALID", one number, one for each axis, a before and an after for each axis, or such
/// pairs for the batch and the channels too. `dilations` may be empty.
Window window_of(const Layout& layout, const Ints& strides, const Argument& padding, const Ints& dilations);

}  // namespace sampan::eager
