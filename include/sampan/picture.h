// Pictures as the pipelines take them, and the way from a camera's frame to a model's input.
#pragma once

#include <sampan/tensor.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>

namespace sampan {

/// The order of a pixel's three bytes.
enum class PixelFormat : uint8_t { rgb, bgr };

/// 8-bit colour pixels, top row first. Copies share them.
struct Picture {
  /// A picture with more pixels is refused.
  static constexpr int64_t max_pixels = int64_t{1} << 27;

  const uint8_t* pixels = nullptr;
  int width = 0, height = 0;
  PixelFormat format = PixelFormat::rgb;
  /// The bytes from one row to the next; 0 stands for rows with no gaps.
  size_t stride = 0;
  /// Keeps the pixels alive. Without one they are the caller's, and must outlast the picture's use.
  std::shared_ptr<const void> owner{};
};

/// A place in a picture, in pixels right of and below its top left corner.
struct Point {
  int x = 0, y = 0;

  bool operator==(const Point&) const = default;
};

/// A level rectangle in a picture, in pixels.
struct Box {
  float left = 0, top = 0, right = 0, bottom = 0;

  bool operator==(const Box&) const = default;
};

}  // namespace sampan

/// Each function returns new pixels with an owner, and throws InputError for a picture that is empty, null or
/// too large.
namespace sampan::pictures {

/// `nv12` and `nv21` are a plane of luma, then one of chroma at half the width and height, rounded up. Its
/// pairs are U, V in NV12 and V, U in NV21.
enum class FrameFormat : uint8_t { nv12, nv21, rgba, bgra, grey };

/// A view of pixels as a camera or a screen has them.
struct Frame {
  const uint8_t* pixels = nullptr;
  int width = 0, height = 0;
  FrameFormat format = FrameFormat::nv21;
  /// The bytes from one row to the next; 0 stands for rows with no gaps.
  size_t stride = 0;
  /// Null if the chroma follows the last row of luma.
  const uint8_t* chroma = nullptr;
  /// 0 stands for the luma's stride, rounded up to an even number.
  size_t chroma_stride = 0;
  /// Whether luma goes from 0 to 255, as from Android's cameras, or from 16 to 235, as in video and OpenCV.
  bool is_full_range = false;
};

/// By BT.601. Alpha is dropped.
SAMPAN_API Picture convert(const Frame& frame, PixelFormat format = PixelFormat::rgb);

/// Bilinear, with the very bytes of OpenCV's.
SAMPAN_API Picture resize(const Picture& picture, int width, int height);
/// The rectangle must lie inside the picture.
SAMPAN_API Picture crop(const Picture& picture, Point corner, int width, int height);
/// Clockwise, by a multiple of 90 degrees.
SAMPAN_API Picture rotate(const Picture& picture, int degrees);

/// Which two sides change places.
enum class Flip : uint8_t { left_right, top_bottom };
SAMPAN_API Picture flip(const Picture& picture, Flip sides);

/// How a model wants its colours: plane c holds (value * scale - mean[c]) / deviation[c]. The defaults are
/// ImageNet's.
struct Normalization {
  PixelFormat format = PixelFormat::rgb;
  double scale = 1. / 255;
  std::array<double, 3> mean{0.485, 0.456, 0.406}, deviation{0.229, 0.224, 0.225};
};

/// Float32 [1, 3, height, width].
SAMPAN_API Tensor normalize(const Picture& picture, const Normalization& normalization = {});

}  // namespace sampan::pictures
