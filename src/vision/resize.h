// From pixels to a model's input.
#pragma once

#include <sampan/tensor.h>

#include <array>

#include "vision/image.h"

namespace sampan::vision {

/// How a model wants its colours: plane c holds (value * scale - mean[c]) / deviation[c].
struct Normalization {
  PixelFormat format = PixelFormat::rgb;
  double scale = 1. / 255;
  std::array<double, channels> mean{0.485, 0.456, 0.406}, deviation{0.229, 0.224, 0.225};
};

/// Resizes `image` to `size` and normalizes it into float32 [1, 3, size.height, padded_width], with zeros on
/// the right.
///
/// The resize is bilinear with no antialiasing, and gives the very bytes of OpenCV's. That matters: with
/// float arithmetic in its place, one line of small print in thirty is read differently.
Tensor to_planes(const Image& image, Size size, int padded_width, const Normalization& normalization,
                 ThreadPool* pool = nullptr);

}  // namespace sampan::vision
