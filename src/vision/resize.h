// From pixels to a model's input.
#pragma once

#include "vision/image.h"

namespace sampan::vision {

using pictures::Normalization;

/// Throws InputError if the numbers could give a value that is not finite.
void check(const Normalization& normalization);

/// The pixels of a side of `from` for each pixel of its resized one of `to`. A `factor` other than 0 is
/// OpenCV's `fx` and `fy`: the picture grows by just that, and `to` is only the nearest whole size.
inline double resize_step(double from, int to, double factor = 0) {
  return 1 / (factor != 0 ? factor : to / from);
}

/// `image` at `size`, with the very bytes of OpenCV's bilinear resize.
Image resized(const Image& image, Size size, ThreadPool* pool = nullptr, double factor = 0);

/// Resizes `image` to `size` and normalizes it into float32 [1, 3, size.height, padded_width], with zeros on
/// the right.
///
/// The resize is bilinear with no antialiasing, and gives the very bytes of OpenCV's. That matters: with
/// float arithmetic in its place, one line of small print in thirty is read differently.
Tensor to_planes(const Image& image, Size size, int padded_width, const Normalization& normalization,
                 ThreadPool* pool = nullptr, double factor = 0);

}  // namespace sampan::vision
