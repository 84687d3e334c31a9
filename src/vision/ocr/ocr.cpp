#include <sampan/ocr.h>

#include <algorithm>
#include <numeric>
#include <optional>

#include "core/error.h"
#include "vision/ocr/detector.h"
#include "vision/ocr/orientation.h"
#include "vision/ocr/recognizer.h"
#include "vision/warp.h"

namespace sampan {
namespace {

using vision::Image;
using vision::Size;

/// Where a line is. Its pixels are cut out only when its turn comes, so few are held at once.
struct Place {
  vision::Quad box;
  /// Scaling and rounding have left the box not quite a rectangle.
  vision::Rectangle area;

  /// Such a line is taken to run downwards.
  bool is_tall() const { return 2 * crop_size(area).height >= 3 * crop_size(area).width; }
  Size level_size() const {
    const Size size = crop_size(area);
    return is_tall() ? Size{size.height, size.width} : size;
  }
  Image level_pixels(const Image& page) const {
    return is_tall() ? quarter_turned(crop(page, area)) : crop(page, area);
  }
};

}  // namespace

struct Ocr::Stages {
  vision::TextDetector detector;
  vision::TextRecognizer recognizer;
  std::optional<vision::LineOrientation> orientation;
};

Ocr Ocr::load(const OcrModels& models, const Options& options) {
  require(!models.det.empty() && !models.rec.empty(), "OCR needs both a detector and a recognizer");
  Stages stages{vision::TextDetector::load(models.det, options),
                vision::TextRecognizer::load(models.rec, models.dictionary, options)};
  if (!models.cls.empty()) stages.orientation = vision::LineOrientation::load(models.cls, options);
  return Ocr(std::make_shared<const Stages>(std::move(stages)));
}

std::vector<TextLine> Ocr::read(const Picture& picture, const RunOptions& options) const {
  const Stages& stages = *stages_;
  const Image page(picture);
  std::vector<Place> places;
  std::vector<Size> sizes;
  for (const vision::Quad& box : stages.detector.find(page, options)) {
    const Place place{box, vision::enclosing_rectangle({box.begin(), box.end()})};
    if (place.area.width < 1 || place.area.height < 1) continue;
    places.push_back(place);
    sizes.push_back(place.level_size());
  }
  const std::vector<int> widths = padded_widths(sizes, stages.recognizer.least_input());

  // Widest first, so that the threads end together and scratch space never has to grow.
  std::vector<size_t> order(places.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](size_t a, size_t b) { return widths[a] > widths[b]; });
  std::vector<TextLine> lines(places.size());
  const auto read_line = [&](size_t rank, const vision::Turn& turn) {
    const size_t index = order[rank];
    Image pixels = places[index].level_pixels(page);
    if (stages.orientation) pixels = stages.orientation->upright(pixels, turn);
    lines[index] = stages.recognizer.read(pixels, widths[index], turn);
    lines[index].box = places[index].box;
  };
  vision::take_turns(stages.detector.model().pool(), order.size(), options, read_line);
  return lines;
}

void Ocr::release_scratch() const {
  stages_->detector.model().release_scratch();
  stages_->recognizer.model().release_scratch();
  if (stages_->orientation) stages_->orientation->model().release_scratch();
}

}  // namespace sampan
