// From a picture to all of a model's inputs, as its settings say.
#pragma once

#include <sampan/model.h>

#include "graph/network.h"
#include "vision/geometry.h"
#include "vision/recipe.h"

namespace sampan::vision {

struct Prepared {
  std::vector<Input> inputs;
  /// The size of the planes, and of the part that the picture fills.
  Size padded, filled;
  /// What resizing has multiplied the picture's sides by.
  Vector scale{1, 1};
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
