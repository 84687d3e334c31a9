// The resizes that models ask for beside OpenCV's bilinear one.
#pragma once

#include <vector>

#include "vision/image.h"

namespace sampan::vision {

/// All but the last two are OpenCV's. Pillow's widen as they shrink a picture, so that no pixel is skipped.
enum class Interpolation : uint8_t { nearest, linear, cubic, area, lanczos, pillow_linear, pillow_cubic };

Image resized(const Image& image, Size size, Interpolation how, ThreadPool* pool = nullptr);

/// For each of `to` places, the one among `from` that OpenCV's nearest resize takes.
std::vector<int> nearest_places(int from, int to);

}  // namespace sampan::vision
