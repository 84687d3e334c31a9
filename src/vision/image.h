// Checked pictures, and the changes that only move pixels about.
#pragma once

#include <sampan/picture.h>

#include <utility>

#include "core/function_ref.h"

namespace sampan {
class ThreadPool;
}

namespace sampan::vision {

/// The bytes in a pixel.
constexpr int channels = 3;

struct Size {
  int width = 0, height = 0;

  bool operator==(const Size&) const = default;
};

/// A picture that has been checked, with its stride filled in. Copies share the pixels.
class Image {
 public:
  /// Borrows the caller's pixels. Throws InputError if there are none, or too many.
  explicit Image(const Picture& picture);
  /// New black pixels.
  Image(Size size, PixelFormat format);

  int width() const { return picture_.width; }
  int height() const { return picture_.height; }
  Size size() const { return {width(), height()}; }
  PixelFormat format() const { return picture_.format; }

  const uint8_t* at(int x, int y) const {
    return picture_.pixels + y * picture_.stride + static_cast<size_t>(x) * channels;
  }
  /// Only for the maker of new pixels.
  uint8_t* writable_at(int x, int y) { return const_cast<uint8_t*>(at(x, y)); }

  const Picture& picture() const { return picture_; }

  /// A view of a rectangle, which must lie inside.
  Image part(Point corner, Size size) const;

 private:
  Picture picture_;
};

/// The corner and the size of the part of a picture that `box` covers, with fractions cut off. It may be
/// empty.
std::pair<Point, Size> whole_pixels(const Box& box, Size picture);

/// `image` with its top left corner at `corner` of a grey canvas, cut off at the right and the bottom.
Image placed(const Image& image, Point corner, Size canvas, uint8_t grey = 0);

/// A quarter turn anticlockwise.
Image quarter_turned(const Image& image);
Image half_turned(const Image& image);
Image three_quarters_turned(const Image& image);
/// With left and right exchanged.
Image mirrored(const Image& image);
/// With top and bottom exchanged.
Image flipped(const Image& image);

/// Covers the rows of a picture with bands, on the threads of `pool` if there is one and it pays.
void for_each_band(Size size, ThreadPool* pool, FunctionRef<void(int begin, int end)> work);

}  // namespace sampan::vision
