#include "ops/detection/yolo_box.h"

#include <algorithm>
#include <cmath>

#include "kernels/kernels.h"
#include "ops/infer.h"

namespace sampan {
namespace {

float sigmoid(float x) { return 1 / (1 + std::exp(-x)); }

// Writes box[0] and box[2], along one axis of `cells` that covers `pixels` of the picture.
void decode_axis(const YoloBox& op, const float* logits, int64_t anchor, int64_t cell, int64_t cells,
                 int32_t pixels, float* box) {
  const auto extent = static_cast<float>(pixels), count = static_cast<float>(cells);
  const float centre =
      (static_cast<float>(cell) + sigmoid(logits[0]) * op.reach - (op.reach - 1) / 2) * extent / count;
  const float size =
      std::exp(logits[2]) * static_cast<float>(anchor) * extent / (static_cast<float>(op.stride) * count);
  box[0] = centre - size / 2;
  box[2] = centre + size / 2;
  if (!op.clip) return;
  box[0] = box[0] > 0 ? box[0] : 0;
  box[2] = box[2] < extent - 1 ? box[2] : extent - 1;
}

}  // namespace

Types YoloBox::infer(Inputs in) const {
  require(!anchors.empty() && anchors.size() % 2 == 0, "the anchors {} are not pairs", anchors);
  require(classes >= 1 && classes <= 1 << 24, "there cannot be {} classes", classes);
  const int64_t count = std::ssize(anchors) / 2, channels = count * (classes + (overlap_share ? 6 : 5));
  require_type(in[0], DType::f32, {any_size, any_size, any_size, channels}, "the map, channels last,");
  const Shape& x = in[0].shape;
  require_type(in[1], DType::i32, {x[0], 2}, "the pictures' sizes");
  const int64_t boxes = Shape{count, x[1], x[2]}.count();
  return {{DType::f32, {x[0], boxes, 4}}, {DType::f32, {x[0], boxes, classes}}};
}

void YoloBox::run(const Call& call) const {
  const Shape& shape = call.input(0).shape();
  const int64_t count = std::ssize(anchors) / 2, cells = shape[1] * shape[2];
  call.context().parallel_ranges(shape[0] * count * cells, 4 * classes + 32, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t image = i / (count * cells), anchor = i / cells % count, cell = i % cells;
      const float* pixel = call.input(0).data<float>() + (image * cells + cell) * shape[3];
      const float* logits = pixel + (overlap_share ? count : 0) + anchor * (5 + classes);
      float* box = call.output(0).data<float>() + i * 4;
      float* scores = call.output(1).data<float>() + i * classes;
      float objectness = sigmoid(logits[4]);
      if (overlap_share)
        objectness =
            std::pow(objectness, 1 - *overlap_share) * std::pow(sigmoid(pixel[anchor]), *overlap_share);
      if (objectness < threshold) {
        std::fill_n(box, 4, 0.f);
        std::fill_n(scores, classes, 0.f);
        continue;
      }
      const int32_t* picture = call.input(1).data<int32_t>() + 2 * image;
      decode_axis(*this, logits, anchors[2 * anchor], cell % shape[2], shape[2], picture[1], box);
      decode_axis(*this, logits + 1, anchors[2 * anchor + 1], cell / shape[2], shape[1], picture[0], box + 1);
      call.context().kernels().pass({kernels::Function::sigmoid, 0, 0, logits + 5, scores, 1, classes});
      call.context().kernels().pass({kernels::Function::affine, objectness, 0, scores, scores, 1, classes});
    }
  });
}

}  // namespace sampan
