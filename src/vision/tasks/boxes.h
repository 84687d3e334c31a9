// From a detector's outputs to boxes.
#pragma once

#include <array>
#include <span>

#include "vision/preparation.h"
#include "vision/tasks/per_class.h"

namespace sampan::vision {

/// A detection on its way from the model to the caller.
struct Found {
  int class_id = 0;
  float score = 0;
  /// Left, top, right, bottom.
  std::array<float, 4> box{};
  /// Its place in reading order, if the model gives one.
  std::optional<std::pair<float, float>> order{};
  /// The x and y of a rotated box's corners, around which `box` lies.
  std::optional<std::array<float, 8>> corners{};
};

/// The forms in which PaddleDetection exports a model's answer.
enum class BoxForm : uint8_t {
  /// Rows of class, score and box, and perhaps a reading order. A rotated box is four corners.
  rows,
  /// Boxes [N, M, 4] and scores [N, C, M], before suppression.
  candidates,
  /// PicoDet's: for each stride scores [N, M, C], then for each the odds [N, M, 4 * bins] of the distances
  /// from a cell's centre to the four sides.
  distances,
};

std::optional<BoxForm> box_form(const std::vector<Port>& outputs);

/// For the forms that leave suppression to us.
struct BoxRule {
  std::vector<double> strides{8, 16, 32, 64};
  float overlap = 0.5f;
  int per_class = 1000, per_picture = 100;
};

/// Those that score above `threshold`, the best first, in the model's own coordinates. `seen` is the size of
/// the model's input.
std::vector<Found> decode_boxes(BoxForm form, std::span<const Tensor> outputs, Size seen, const BoxRule& rule,
                                const PerClass<float>& threshold);

/// The best first.
void sort_by_score(std::vector<Found>& found);

}  // namespace sampan::vision
