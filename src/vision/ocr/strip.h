// Pictures and lines that are far longer than they are thick. PaddleOCR breaks them up or finds nothing.
#pragma once

#include "vision/image.h"

namespace sampan::vision {

/// The paper to add round a picture of this size, since detectors have learnt lines that lie on a page.
/// It is 0 unless the picture is a strip.
int strip_margin(Size size);

/// `image` with `margin` pixels on each side, in the median colour of its edges.
Image framed(const Image& image, int margin);

/// Where a line is best cut in two: the middle of the blankest stretch of its middle third.
int widest_gap(const Image& line);

}  // namespace sampan::vision
