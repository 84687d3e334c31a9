// Cutting a rectangle at any angle out of a picture.
#pragma once

#include "vision/geometry.h"
#include "vision/image.h"

namespace sampan::vision {

/// The size of what `crop` gives: the whole pixels in the rectangle's sides.
inline Size crop_size(const Rectangle& area) {
  return {static_cast<int>(area.width), static_cast<int>(area.height)};
}

/// What lies in `area`, turned level. Pixel (x, y) of w x h is read at the first corner + x / w of the top
/// edge + y / h of the left edge, to 1/32 of a pixel, by bicubic interpolation with the image's edges
/// repeated. A level rectangle on whole pixels gives a view of `image`.
Image crop(const Image& image, const Rectangle& area);

}  // namespace sampan::vision
