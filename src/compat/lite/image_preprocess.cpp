#include <sampan/picture.h>

#include <algorithm>
#include <cmath>

#include "compat/lite/include/paddle_image_preprocess.h"
#include "core/elements.h"
#include "core/function_ref.h"

namespace paddle::lite::utils::cv {
namespace {

using namespace sampan;

bool is_yuv(ImageFormat format) { return format == NV12 || format == NV21; }
bool is_red_first(ImageFormat format) { return format == RGB || format == RGBA; }

size_t channels_of(ImageFormat format) {
  require<UnsupportedError>(format <= GRAY,
                            "this takes GRAY, RGB, BGR, RGBA or BGRA: convert the picture first");
  return format == GRAY ? 1 : format == RGB || format == BGR ? 3 : 4;
}

size_t checked_count(const void* src, const void* dst, int width, int height) {
  require(src != nullptr && dst != nullptr, "the source or the destination is null");
  require(width > 0 && height > 0 && int64_t{width} * height <= Picture::max_pixels,
          "a picture cannot have {}x{} pixels", width, height);
  return static_cast<size_t>(width) * height;
}

/// Sampan's pictures have three channels, so others go through `change` three at a time.
void apply(const uint8_t* src, uint8_t* dst, size_t channels, int width, int height,
           FunctionRef<Picture(const Picture&)> change) {
  const size_t count = checked_count(src, dst, width, height);
  const auto pixels_of = [](const Picture& picture) {
    return static_cast<size_t>(picture.width) * picture.height;
  };
  if (channels == 3) {
    const Picture result = change({src, width, height});
    std::copy_n(result.pixels, 3 * pixels_of(result), dst);
    return;
  }
  std::vector<uint8_t> three(3 * count);
  for (size_t first = 0; first < channels; first += 3) {
    const size_t taken = std::min<size_t>(3, channels - first);
    for (size_t c = 0; c < taken; ++c) {
      for (size_t i = 0; i < count; ++i) three[3 * i + c] = src[channels * i + first + c];
    }
    const Picture result = change({three.data(), width, height});
    for (size_t c = 0, end = pixels_of(result); c < taken; ++c) {
      for (size_t i = 0; i < end; ++i) dst[channels * i + first + c] = result.pixels[3 * i + c];
    }
  }
}

}  // namespace

void ImagePreprocess::image_convert(const uint8_t* src, uint8_t* dst, ImageFormat from, ImageFormat to,
                                    int width, int height) {
  const size_t count = checked_count(src, dst, width, height);
  if (is_yuv(from) && from == to) {
    std::copy_n(src, count + round_up(width, 2) * ceil_div(height, 2), dst);
    return;
  }
  if (is_yuv(from)) {
    const auto format = from == NV12 ? pictures::FrameFormat::nv12 : pictures::FrameFormat::nv21;
    const Picture rgb = pictures::convert({src, width, height, format, 0, nullptr, 0, true});
    return image_convert(rgb.pixels, dst, RGB, to, width, height);
  }
  const size_t in = channels_of(from), out = channels_of(to), green = in > 1 ? 1 : 0;
  const size_t red = is_red_first(from) ? 0 : 2 * green, blue = 2 * green - red,
               new_red = is_red_first(to) ? 0 : 2;
  for (size_t i = 0; i < count; ++i, src += in, dst += out) {
    const uint8_t r = src[red], g = src[green], b = src[blue];
    if (out == 1) {
      // BT.601's weights, in 128ths.
      *dst = static_cast<uint8_t>((38 * r + 75 * g + 15 * b) >> 7);
      continue;
    }
    if (out == 4) dst[3] = in == 4 ? src[3] : 255;
    dst[new_red] = r;
    dst[1] = g;
    dst[2 - new_red] = b;
  }
}

void ImagePreprocess::image_resize(const uint8_t* src, uint8_t* dst, ImageFormat format, int width,
                                   int height, int new_width, int new_height) {
  const size_t count = checked_count(src, dst, width, height),
               new_count = checked_count(src, dst, new_width, new_height);
  require(!is_yuv(format) || (width | height | new_width | new_height) % 2 == 0,
          "NV12 and NV21 are resized only between even sizes");
  apply(src, dst, is_yuv(format) ? 1 : channels_of(format), width, height,
        [&](const Picture& picture) { return pictures::resize(picture, new_width, new_height); });
  if (!is_yuv(format)) return;
  apply(src + count, dst + new_count, 2, width / 2, height / 2,
        [&](const Picture& picture) { return pictures::resize(picture, new_width / 2, new_height / 2); });
}

void ImagePreprocess::image_rotate(const uint8_t* src, uint8_t* dst, ImageFormat format, int width,
                                   int height, float degrees) {
  require(std::fmod(degrees, 90) == 0, "a picture can be rotated by a multiple of 90 degrees, not by {}",
          degrees);
  apply(src, dst, channels_of(format), width, height, [&](const Picture& picture) {
    return pictures::rotate(picture, static_cast<int>(std::fmod(degrees, 360)));
  });
}

void ImagePreprocess::image_flip(const uint8_t* src, uint8_t* dst, ImageFormat format, int width, int height,
                                 FlipParam axis) {
  apply(src, dst, channels_of(format), width, height, [&](const Picture& picture) {
    if (axis == XY) return pictures::rotate(picture, 180);
    return pictures::flip(picture, axis == X ? pictures::Flip::top_bottom : pictures::Flip::left_right);
  });
}

void ImagePreprocess::image_crop(const uint8_t* src, uint8_t* dst, ImageFormat format, int width, int height,
                                 int left, int top, int new_width, int new_height) {
  apply(src, dst, channels_of(format), width, height, [&](const Picture& picture) {
    return pictures::crop(picture, {left, top}, new_width, new_height);
  });
}

void ImagePreprocess::image_to_tensor(const uint8_t* src, Tensor* tensor, ImageFormat format, int width,
                                      int height, LayoutType layout, const float* means,
                                      const float* scales) {
  const size_t count = checked_count(src, tensor, width, height);
  const size_t in = channels_of(format), out = std::min<size_t>(in, 3);
  require(means != nullptr && scales != nullptr, "the means or the scales are null");
  require(layout == LayoutType::kNCHW || layout == LayoutType::kNHWC, "the layout must be kNCHW or kNHWC");
  const Shape shape(tensor->shape());
  require(shape.count() >= static_cast<int64_t>(count * out),
          "a tensor of {} cannot hold {}x{} pixels of {} channels", shape, width, height, out);
  auto* const values = tensor->mutable_data<float>();
  const size_t plane = layout == LayoutType::kNCHW ? count : 1, step = layout == LayoutType::kNCHW ? 1 : out;
  for (size_t c = 0; c < out; ++c) {
    const float mean = means[c], scale = scales[c];
    for (size_t i = 0; i < count; ++i)
      values[c * plane + i * step] = (static_cast<float>(src[i * in + c]) - mean) * scale;
  }
}

}  // namespace paddle::lite::utils::cv
