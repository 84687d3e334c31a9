// Paddle Lite's image preparation, on <sampan/picture.h>. C++11. Rows have no gaps, and the caller provides
// the room at `dst`.
#pragma once

#include <cstdint>
#include <cstdio>

#include "paddle_api.h"

namespace paddle {
namespace lite {
namespace utils {
namespace cv {

using Tensor = lite_api::Tensor;
using LayoutType = lite_api::DataLayoutType;

enum ImageFormat { RGBA, BGRA, RGB, BGR, GRAY, NV21 = 11, NV12 };
/// The axis to flip about: X exchanges the top and the bottom.
enum FlipParam { XY = -1, X, Y };

struct TransParam {
  /// The height and width before and after resizing.
  int ih, iw, oh, ow;
  FlipParam flip_param;
  /// Degrees clockwise.
  float rotate_param;
};

/// The short forms take their arguments from the constructor's, as if called in the order in which they stand
/// here.
class LITE_API ImagePreprocess {
 public:
  ImagePreprocess(ImageFormat from, ImageFormat to, TransParam param) : from_(from), to_(to), param_(param) {}

  void image_convert(const uint8_t* src, uint8_t* dst, ImageFormat from, ImageFormat to, int width,
                     int height);
  void image_convert(const uint8_t* src, uint8_t* dst, ImageFormat from, ImageFormat to) {
    image_convert(src, dst, from, to, param_.iw, param_.ih);
  }
  void image_convert(const uint8_t* src, uint8_t* dst) { image_convert(src, dst, from_, to_); }

  void image_resize(const uint8_t* src, uint8_t* dst, ImageFormat format, int width, int height,
                    int new_width, int new_height);
  void image_resize(const uint8_t* src, uint8_t* dst) {
    image_resize(src, dst, to_, param_.iw, param_.ih, param_.ow, param_.oh);
  }

  void image_rotate(const uint8_t* src, uint8_t* dst, ImageFormat format, int width, int height,
                    float degrees);
  void image_rotate(const uint8_t* src, uint8_t* dst) {
    image_rotate(src, dst, to_, param_.ow, param_.oh, param_.rotate_param);
  }

  void image_flip(const uint8_t* src, uint8_t* dst, ImageFormat format, int width, int height,
                  FlipParam axis);
  void image_flip(const uint8_t* src, uint8_t* dst) {
    image_flip(src, dst, to_, param_.ow, param_.oh, param_.flip_param);
  }

  /// Channel c becomes (value - means[c]) * scales[c], and alpha is dropped. The tensor must have its shape.
  void image_to_tensor(const uint8_t* src, Tensor* tensor, ImageFormat format, int width, int height,
                       LayoutType layout, const float* means, const float* scales);
  void image_to_tensor(const uint8_t* src, Tensor* tensor, LayoutType layout, const float* means,
                       const float* scales) {
    image_to_tensor(src, tensor, to_, param_.ow, param_.oh, layout, means, scales);
  }

  void image_crop(const uint8_t* src, uint8_t* dst, ImageFormat format, int width, int height, int left,
                  int top, int new_width, int new_height);

  // The names of earlier versions.
#define SAMPAN_LITE_ALIAS(old_name, name) \
  template <class... Arguments>           \
  void old_name(Arguments... arguments) { \
    name(arguments...);                   \
  }
  SAMPAN_LITE_ALIAS(imageConvert, image_convert)
  SAMPAN_LITE_ALIAS(imageCovert, image_convert)
  SAMPAN_LITE_ALIAS(imageResize, image_resize)
  SAMPAN_LITE_ALIAS(imageRotate, image_rotate)
  SAMPAN_LITE_ALIAS(imageFlip, image_flip)
  SAMPAN_LITE_ALIAS(image2Tensor, image_to_tensor)
  SAMPAN_LITE_ALIAS(imageCrop, image_crop)
#undef SAMPAN_LITE_ALIAS

 private:
  ImageFormat from_, to_;
  TransParam param_;
};

}  // namespace cv
}  // namespace utils
}  // namespace lite
}  // namespace paddle
