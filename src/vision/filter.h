// The resizes that models ask for beside OpenCV's bilinear one.
#pragma once

#include "vision/image.h"

namespace sampan::vision {

/// OpenCV's, and then Pillow's. Those widen as they shrink a picture, so that no pixel is skipped.
enum class Interpolation : uint8_t {
  nearest,
  linear,
  cubic,
  area,
  lanczos,
  pillow_nearest,
  pillow_box,
  pillow_linear,
  pillow_hamming,
  pillow_cubic,
  pillow_lanczos,
};

/// `factor` is that of `resize_step`, and only for OpenCV's.
Image resized(const Image& image, Size size, Interpolation how, ThreadPool* pool = nullptr,
              double factor = 0);

}  // namespace sampan::vision
