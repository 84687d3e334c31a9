// Which way up a line is. A whole page is turned in correction.h.
#pragma once

#include "vision/picture_model.h"
#include "vision/resize.h"

namespace sampan::vision {

/// Turns lines that are upside down, with a classifier of either of PaddleOCR's two kinds.
class LineOrientation {
 public:
  static LineOrientation load(const std::filesystem::path& path, const Options& options);

  Image upright(const Image& line, const Turn& turn) const;

  const PictureModel& model() const { return model_; }

 private:
  struct Recipe {
    /// PP-LCNet sees a line stretched to `size`. The older classifier sees it padded, as a recognizer does.
    bool is_lcnet;
    Size size;
    Normalization normalization;
  };

  LineOrientation(PictureModel model, const Recipe& recipe) : model_(std::move(model)), recipe_(recipe) {}

  PictureModel model_;
  Recipe recipe_;
};

}  // namespace sampan::vision
