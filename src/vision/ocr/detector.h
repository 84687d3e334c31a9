// From a page to the boxes of its lines: PaddleOCR's text detection.
#pragma once

#include "vision/picture_model.h"
#include "vision/regions.h"
#include "vision/resize.h"

namespace sampan::vision {

/// The size at which the detector sees a picture: the short side at least 64, the long one at most 4000, and
/// both multiples of 32.
Size detection_size(Size picture);

/// The boxes of the lines in a detector's map, scaled to a picture of size `picture`.
std::vector<Quad> find_boxes(const Map& map, const RegionRule& rule, Size picture,
                             ThreadPool* pool = nullptr);

/// Sorts by the first corners, from the top down, and from the left where they are under 10 pixels apart in
/// y.
void sort_for_reading(std::vector<Quad>& boxes);

/// Finds lines of text with a DB (differentiable binarization) model.
class TextDetector {
 public:
  static TextDetector load(const std::filesystem::path& path, const Options& options);

  /// In reading order.
  std::vector<Quad> find(const Image& image, const RunOptions& options) const;

  const PictureModel& model() const { return model_; }

 private:
  TextDetector(PictureModel model, const Normalization& normalization, RegionRule rule)
      : model_(std::move(model)), normalization_(normalization), rule_(rule) {}

  PictureModel model_;
  Normalization normalization_;
  RegionRule rule_;
};

}  // namespace sampan::vision
