// Each toolkit's steps of preprocessing, and what reading them takes.
#pragma once

#include "vision/recipe.h"

namespace sampan::vision {

using Triple = std::array<double, channels>;

/// A recipe while its steps are read.
struct Draft : Recipe {
  const Settings& settings;
  bool is_normalized = false;

  /// PaddleX, whose files name their model, has other defaults than the toolkits that it wraps.
  bool is_paddlex() const { return !settings.model_name().empty(); }

  /// Adds a step, and turns the paddings before it into frames.
  Reshaping& reshape(SizeRule size, std::optional<Interpolation> how);
  /// Adds padding that is put around the picture's bytes, so that it can be resized with them.
  void frame(const Padding& padding);
  /// Resizing commutes with this but for rounding, so it may come at any place.
  void normalize(double scale, const Triple& mean, const Triple& deviation);
  void swap_colours();
};

struct Step {
  std::string_view name;
  /// Null if the step changes nothing here: it is about training, or makes planes, as is always done.
  void (*read)(Draft& draft, const Yaml& arguments) = nullptr;
};

/// Those of PaddleClas and PaddleOCR, of PaddleDetection, and of PaddleSeg.
std::span<const Step> classification_steps();
std::span<const Step> detection_steps();
std::span<const Step> segmentation_steps();

/// From a name, or from the number that it has in the `backend`, "cv2" or "pil".
Interpolation interpolation(std::string_view given, std::string_view backend = "cv2");

}  // namespace sampan::vision
