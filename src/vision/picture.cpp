#include <sampan/picture.h>

#include <algorithm>

#include "core/elements.h"
#include "vision/resize.h"

namespace sampan::pictures {
namespace {

using vision::channels;
using vision::Image;

/// BT.601's numbers, times 2^20.
struct Matrix {
  int black, luma, red_v, green_u, green_v, blue_u;
};
constexpr int fraction_bits = 20;
constexpr Matrix video_range{16, 1220542, 1673527, -409993, -852492, 2116026};
constexpr Matrix full_range{0, 1048576, 1470104, -360853, -748826, 1858077};

size_t checked_stride(size_t given, size_t row_bytes) {
  require(given == 0 || given >= row_bytes, "a row of the frame takes {} bytes, but its stride is {}",
          row_bytes, given);
  return given == 0 ? row_bytes : given;
}

void convert_yuv(const Frame& frame, Image& image) {
  const size_t stride = checked_stride(frame.stride, frame.width);
  const size_t chroma_stride = checked_stride(
      frame.chroma_stride != 0 ? frame.chroma_stride : stride + stride % 2, round_up(frame.width, 2));
  const uint8_t* chroma = frame.chroma != nullptr ? frame.chroma : frame.pixels + stride * frame.height;
  const Matrix matrix = frame.is_full_range ? full_range : video_range;
  const int u_place = frame.format == FrameFormat::nv12 ? 0 : 1,
            red = image.format() == PixelFormat::rgb ? 0 : 2;
  const int width = frame.width;
  for (int y = 0; y < frame.height; ++y) {
    const uint8_t *lumas = frame.pixels + y * stride, *pairs = chroma + y / 2 * chroma_stride;
    uint8_t* out = image.writable_at(0, y);
    for (int x = 0; x < width; ++x, out += channels) {
      const int u = pairs[(x & ~1) + u_place] - 128, v = pairs[(x & ~1) + 1 - u_place] - 128;
      const int luma = std::max(0, lumas[x] - matrix.black) * matrix.luma + (1 << (fraction_bits - 1));
      const auto byte = [&](int tint) {
        return static_cast<uint8_t>(std::clamp((luma + tint) >> fraction_bits, 0, 255));
      };
      out[red] = byte(matrix.red_v * v);
      out[1] = byte(matrix.green_u * u + matrix.green_v * v);
      out[2 - red] = byte(matrix.blue_u * u);
    }
  }
}

void convert_packed(const Frame& frame, Image& image) {
  const int bytes = frame.format == FrameFormat::grey ? 1 : 4, middle = bytes / 4;
  const size_t stride = checked_stride(frame.stride, static_cast<size_t>(frame.width) * bytes);
  const bool is_in_order = (frame.format == FrameFormat::rgba) == (image.format() == PixelFormat::rgb);
  const int first = is_in_order ? 0 : 2 * middle, last = 2 * middle - first, width = frame.width;
  for (int y = 0; y < frame.height; ++y) {
    const uint8_t* in = frame.pixels + y * stride;
    uint8_t* out = image.writable_at(0, y);
    for (int x = 0; x < width; ++x, in += bytes, out += channels) {
      out[0] = in[first];
      out[1] = in[middle];
      out[2] = in[last];
    }
  }
}

Picture copy_of(const Image& image) { return placed(image, {}, image.size()).picture(); }

}  // namespace

Picture convert(const Frame& frame, PixelFormat format) {
  Image image({frame.width, frame.height}, format);
  require(frame.pixels != nullptr, "the frame's pixels are null");
  const bool is_yuv = frame.format == FrameFormat::nv12 || frame.format == FrameFormat::nv21;
  (is_yuv ? convert_yuv : convert_packed)(frame, image);
  return image.picture();
}

Picture resize(const Picture& picture, int width, int height) {
  return resized(Image(picture), {width, height}).picture();
}

Picture crop(const Picture& picture, Point corner, int width, int height) {
  const Image image(picture);
  require(corner.x >= 0 && corner.y >= 0 && width <= image.width() - corner.x &&
              height <= image.height() - corner.y && width > 0 && height > 0,
          "{}x{} pixels at ({}, {}) do not lie inside a picture of {}x{}", width, height, corner.x, corner.y,
          image.width(), image.height());
  return copy_of(image.part(corner, {width, height}));
}

Picture rotate(const Picture& picture, int degrees) {
  require(degrees % 90 == 0, "a picture can be rotated by a multiple of 90 degrees, not by {}", degrees);
  const Image image(picture);
  switch (degrees / 90 & 3) {
    case 1: return three_quarters_turned(image).picture();
    case 2: return half_turned(image).picture();
    case 3: return quarter_turned(image).picture();
    default: return copy_of(image);
  }
}

Picture flip(const Picture& picture, Flip sides) {
  const Image image(picture);
  return (sides == Flip::left_right ? mirrored(image) : flipped(image)).picture();
}

Tensor normalize(const Picture& picture, const Normalization& normalization) {
  const Image image(picture);
  vision::check(normalization);
  return to_planes(image, image.size(), image.width(), normalization);
}

}  // namespace sampan::pictures
