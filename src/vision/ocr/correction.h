// What is done to a whole page before its text is looked for.
#pragma once

#include <sampan/ocr.h>
#include <sampan/tasks.h>

#include "vision/image.h"
#include "vision/picture_model.h"

namespace sampan::vision {

/// Turns a page upright and then flattens it, each if `models` name a model for that.
class PageCorrection {
 public:
  PageCorrection(const OcrModels& models, const Options& options);

  /// The corrected page, and the degrees by which it was turned anticlockwise.
  std::pair<Image, int> apply(const Image& page, const RunOptions& options) const;

  void release_scratch() const;

 private:
  std::optional<Classifier> orientation_;
  std::optional<PictureModel> unwarping_;
};

}  // namespace sampan::vision
