#include "formats/translate/layout.h"

#include <numeric>

#include "ops/tensor/views.h"

namespace sampan::formats {

Layout::Layout(const Site& op) {
  const std::string format = op.string("data_format", op.string("data_layout", "NCHW"));
  last_ = format == "NHWC" || format == "NDHWC" || format == "NLC" || format == "NWC";
  require<UnsupportedError>(
      last_ || format.starts_with("NC") || format == "AnyLayout" || format == "ALL_LAYOUT",
      "the data format \"{}\"", format);
}

Value Layout::enter(Value x) const { return last_ ? x : channels_last(x); }

Value Layout::leave(Value y) const { return last_ ? y : channels_first(y); }

Value Layout::per_channel(Value vector, Value x) const {
  return along_axis(vector, last_ || x.rank() < 2 ? -1 : 1, x.rank());
}

Window read_window(const Site& op, int axes) {
  require(axes >= 1 && axes <= 3, "the input must have 3 to 5 axes, not {}", axes + 2);
  const Ints strides = op.ints("strides", Ints(axes, 1)), dilations = op.ints("dilations", Ints(axes, 1));
  require(std::ssize(strides) == axes && std::ssize(dilations) == axes,
          "the strides {} and dilations {} do not fit {} spatial axes", strides, dilations, axes);
  enum { given, same, valid };
  const int padding = op.choice("padding_algorithm", {"EXPLICIT", "SAME", "VALID"});
  const Ints pads = op.ints("paddings", Ints(axes, 0));
  const bool symmetric = std::ssize(pads) == axes;
  require(padding != given || symmetric || std::ssize(pads) == int64_t{2} * axes,
          "the paddings {} do not fit {} spatial axes", pads, axes);

  Window window(axes);
  for (size_t axis = 0; axis < window.size(); ++axis) {
    // Paddle drops the dilation under SAME.
    window[axis] = {
        .stride = strides[axis], .dilation = padding == same ? 1 : dilations[axis], .same = padding == same};
    if (padding != given) continue;
    window[axis].before = pads[symmetric ? axis : 2 * axis];
    window[axis].after = pads[symmetric ? axis : 2 * axis + 1];
  }
  return window;
}

Ints spatial_axes(int count) {
  Ints axes(count);
  std::iota(axes.begin(), axes.end(), 1);
  return axes;
}

Value along_axis(Value vector, int axis, int rank) {
  Ints sizes(rank - wrap_axis(axis, rank), 1);
  sizes[0] = -1;
  return sizes.size() == 1 && vector.rank() == 1 ? vector : reshape(vector, sizes);
}

}  // namespace sampan::formats
