#include "vision/ocr/correction.h"

#include "core/elements.h"
#include "graph/network.h"
#include "vision/resize.h"

namespace sampan::vision {
namespace {

/// PaddleOCR turns about a point half a pixel off the centre, and the shift can change what is read.
Image turned(const Image& page, int quarters) {
  if (quarters == 0) return page;
  const Image exact = quarters == 1   ? quarter_turned(page)
                      : quarters == 2 ? half_turned(page)
                                      : three_quarters_turned(page);
  return placed(exact, {quarters == 1 ? 0 : 1, quarters == 3 ? 0 : 1}, exact.size());
}

/// At most the middle of a long strip, whose short side the classifier would enlarge with all the rest. It
/// looks at the central square only.
Image middle(const Image& page) {
  constexpr int64_t most_squares = 16;
  const int64_t most = most_squares * std::min(page.width(), page.height());
  const Size size{static_cast<int>(std::min<int64_t>(page.width(), most)),
                  static_cast<int>(std::min<int64_t>(page.height(), most))};
  return page.part({(page.width() - size.width) / 2, (page.height() - size.height) / 2}, size);
}

Image unwarped(const PictureModel& model, const Image& page, const RunOptions& options) {
  constexpr Normalization unit{PixelFormat::bgr, 1. / 255, {0, 0, 0}, {1, 1, 1}};
  const Tensor planes =
      model.run(to_planes(page, page.size(), page.width(), unit, &model.pool()), {options})[0];
  require<ModelError>(planes.shape() == Shape{1, channels, page.height(), page.width()},
                      "the unwarping model gave {} for a picture of {}x{} pixels", planes.shape(),
                      page.width(), page.height());
  Image result(page.size(), page.format());
  const int64_t count = planes.count() / channels;
  for (int c = 0; c < channels; ++c) {
    const float* plane = planes.data<float>() + (page.format() == unit.format ? c : channels - 1 - c) * count;
    uint8_t* out = result.writable_at(0, 0) + c;
    for (int64_t i = 0; i < count; ++i) out[i * channels] = convert<uint8_t>(plane[i] * 255);
  }
  return result;
}

}  // namespace

PageCorrection::PageCorrection(const OcrModels& models, const Options& options) {
  constexpr int64_t any = Shape::dynamic;
  if (!models.orientation.empty()) {
    constexpr std::string_view role = "a classifier of page orientation";
    orientation_ = Classifier::load({.model = models.orientation, .top = 1, .threshold = 0}, options);
    const std::vector<std::string>& labels = orientation_->labels();
    // PaddleClas publishes the model with no settings. Then only its four classes can be checked.
    if (labels.empty()) read_picture_network(models.orientation, role, {any, 4});
    require<ModelError>(labels.empty() || labels == std::vector<std::string>{"0", "90", "180", "270"},
                        "{} is not {}: its labels are not 0, 90, 180 and 270", models.orientation.string(),
                        role);
  }
  if (!models.unwarp.empty()) {
    unwarping_.emplace(read_picture_network(models.unwarp, "an unwarping model", {any, channels, any, any}),
                       options);
  }
}

std::pair<Image, int> PageCorrection::apply(const Image& page, const RunOptions& options) const {
  int quarters = 0;
  if (orientation_) {
    for (const Classification& best : orientation_->classify(middle(page).picture(), options)) {
      quarters = best.class_id;
    }
  }
  const Image upright = turned(page, quarters);
  return {unwarping_ ? unwarped(*unwarping_, upright, options) : upright, 90 * quarters};
}

void PageCorrection::release_scratch() const {
  if (orientation_) orientation_->release_scratch();
  if (unwarping_) unwarping_->release_scratch();
}

}  // namespace sampan::vision
