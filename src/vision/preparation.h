// From a picture to all of a model's inputs, as its settings say.
#pragma once

#include <sampan/model.h>

#include "graph/network.h"
#include "vision/geometry.h"
#include "vision/recipe.h"

namespace sampan::vision {

struct Prepared {
  std::vector<Input> inputs;
  /// The size of the planes, and the size and place of the part that a detector is told is the picture. That
  /// takes in a frame, so that every kind of detector scales its boxes alike, but no padding.
  Size padded, filled;
  Point corner{};
  /// A place in the picture, times `scale` and plus `offset`, is its place in that part.
  Vector scale{1, 1}, offset{};
};

class Preparation {
 public:
  /// Throws ModelError unless `inputs` are one picture, float32 [N, 3, H, W], and those of PaddleDetection's
  /// inputs that tell of its size: im_shape, scale_factor, im_size and im_info.
  Preparation(Recipe recipe, std::vector<Port> inputs);

  /// For a model with no settings: ImageNet's usual steps, to the size that it declares or else 224x224.
  static Preparation for_imagenet(std::vector<Port> inputs);

  Prepared apply(const Image& image, ThreadPool* pool = nullptr) const;

 private:
  Recipe recipe_;
  std::vector<Port> inputs_;
};

}  // namespace sampan::vision
