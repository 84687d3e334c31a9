#include "vision/image.h"

#include <algorithm>
#include <cstring>

#include "core/elements.h"
#include "core/thread_pool.h"

namespace sampan::vision {
namespace {

/// An image whose pixel (x, y) is a copy of the one at `source(x, y)`.
template <class Source>
Image gathered(Size size, PixelFormat format, const Source& source) {
  Image result(size, format);
  for (int y = 0; y < size.height; ++y) {
    uint8_t* out = result.writable_at(0, y);
    for (int x = 0; x < size.width; ++x, out += channels) std::memcpy(out, source(x, y), channels);
  }
  return result;
}

void check_size(Size size) {
  require(size.width > 0 && size.height > 0, "the picture is empty: {}x{} pixels", size.width, size.height);
  require(int64_t{size.width} * size.height <= Picture::max_pixels,
          "the picture is too large: {}x{} pixels, and the limit is {} in all", size.width, size.height,
          Picture::max_pixels);
}

}  // namespace

Image::Image(const Picture& picture) : picture_(picture) {
  check_size(size());
  require(picture.pixels != nullptr, "the picture's pixels are null");
  const size_t row_bytes = static_cast<size_t>(width()) * channels;
  if (picture.stride == 0) picture_.stride = row_bytes;
  require(picture_.stride >= row_bytes, "a row of {} pixels takes {} bytes, but the picture's stride is {}",
          width(), row_bytes, picture.stride);
}

Image::Image(Size size, PixelFormat format) {
  check_size(size);
  const size_t stride = static_cast<size_t>(size.width) * channels;
  const std::shared_ptr<uint8_t[]> pixels(new uint8_t[stride * size.height]());
  picture_ = {pixels.get(), size.width, size.height, format, stride, pixels};
}

Image Image::part(Point corner, Size size) const {
  Image result = *this;
  result.picture_ = {at(corner.x, corner.y), size.width,    size.height, format(),
                     picture_.stride,        picture_.owner};
  return result;
}

std::pair<Point, Size> whole_pixels(const Box& box, Size picture) {
  const auto whole = [](float place, int most) { return std::clamp(convert<int>(place), 0, most); };
  const Point corner{whole(box.left, picture.width), whole(box.top, picture.height)};
  return {corner, {whole(box.right, picture.width) - corner.x, whole(box.bottom, picture.height) - corner.y}};
}

Image placed(const Image& image, Point corner, Size canvas, uint8_t grey) {
  Image result(canvas, image.format());
  if (grey != 0) std::fill_n(result.writable_at(0, 0), result.picture().stride * canvas.height, grey);
  const int width = std::min(image.width(), canvas.width - corner.x);
  const int height = std::min(image.height(), canvas.height - corner.y);
  for (int y = 0; y < height && width > 0; ++y) {
    std::copy_n(image.at(0, y), width * channels, result.writable_at(corner.x, corner.y + y));
  }
  return result;
}

Image quarter_turned(const Image& image) {
  return gathered({image.height(), image.width()}, image.format(),
                  [&](int x, int y) { return image.at(image.width() - 1 - y, x); });
}

Image half_turned(const Image& image) {
  return gathered(image.size(), image.format(),
                  [&](int x, int y) { return image.at(image.width() - 1 - x, image.height() - 1 - y); });
}

Image three_quarters_turned(const Image& image) {
  return gathered({image.height(), image.width()}, image.format(),
                  [&](int x, int y) { return image.at(y, image.height() - 1 - x); });
}

Image mirrored(const Image& image) {
  return gathered(image.size(), image.format(),
                  [&](int x, int y) { return image.at(image.width() - 1 - x, y); });
}

Image flipped(const Image& image) {
  return gathered(image.size(), image.format(),
                  [&](int x, int y) { return image.at(x, image.height() - 1 - y); });
}

void for_each_band(Size size, ThreadPool* pool, FunctionRef<void(int begin, int end)> work) {
  // About 100 microseconds of work, against the 10 or so that waking a thread takes.
  constexpr int band_pixels = 1 << 16;
  if (pool == nullptr) return work(0, size.height);
  const auto rows = static_cast<int>(ceil_div(band_pixels, size.width));
  pool->run(ceil_div(size.height, rows), [&](int64_t band, int) {
    const int begin = static_cast<int>(band) * rows;
    work(begin, std::min(size.height, begin + rows));
  });
}

}  // namespace sampan::vision
