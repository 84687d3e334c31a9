// A line of text as the input of a recognizer, or of the old orientation classifier.
#pragma once

#include <algorithm>
#include <cmath>

#include "vision/resize.h"

namespace sampan::vision {

/// From 0...255 to -1...1, so that the padding is mid grey.
constexpr Normalization line_normalization{PixelFormat::bgr, 1. / 255, {0.5, 0.5, 0.5}, {0.5, 0.5, 0.5}};

inline double aspect_ratio(Size size) { return static_cast<double>(size.width) / size.height; }

/// `line` scaled to the slot's height, squeezed if it is then too wide for it, and padded to `padded_width`.
inline Tensor line_planes(const Image& line, Size slot, int padded_width,
                          const Normalization& normalization) {
  const double width = std::min<double>(slot.width, std::ceil(slot.height * aspect_ratio(line.size())));
  return to_planes(line, {static_cast<int>(width), slot.height}, padded_width, normalization);
}

}  // namespace sampan::vision
