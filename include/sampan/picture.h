#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace sampan {

/// The order of a pixel's three bytes.
enum class PixelFormat : uint8_t { rgb, bgr };

/// A view of 8-bit colour pixels in the caller's memory, top row first.
struct Picture {
  /// A picture with more pixels is refused.
  static constexpr int64_t max_pixels = int64_t{1} << 27;

  const uint8_t* pixels = nullptr;
  int width = 0, height = 0;
  PixelFormat format = PixelFormat::rgb;
  /// The bytes from one row to the next; 0 stands for rows with no gaps.
  size_t stride = 0;
};

/// A picture that keeps its pixels alive. Copies share them.
struct Bitmap : Picture {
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
