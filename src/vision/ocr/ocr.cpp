#include <sampan/ocr.h>

#include <algorithm>
#include <numeric>
#include <optional>

#include "core/error.h"
#include "vision/ocr/correction.h"
#include "vision/ocr/detector.h"
#include "vision/ocr/orientation.h"
#include "vision/ocr/recognizer.h"
#include "vision/ocr/strip.h"
#include "vision/ocr/table_reader.h"
#include "vision/shared_scratch.h"
#include "vision/warp.h"

namespace sampan {
namespace {

using vision::Image;
using vision::Size;

/// Past this, the detector and the recognizer take turns with one scratch space, which saves a third of a
/// page's peak memory. Below it, they keep their own, and their plans with it.
constexpr int64_t most_pixels_to_keep_scratch = 1 << 20;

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
  std::shared_ptr<vision::SharedScratch> scratch;
  vision::TextDetector detector;
  vision::TextRecognizer recognizer;
  vision::PageCorrection correction;
  std::optional<vision::LineOrientation> orientation;
  std::optional<vision::TableReader> tables;

  /// With no tables.
  Page read(const Picture& picture, const RunOptions& options) const;
  std::vector<TextLine> read_lines(const Image& page, const RunOptions& options) const;
  TextLine read_line(const Image& line, int padded_width, const vision::Turn& turn) const {
    return recognizer.read(orientation ? orientation->upright(line, turn) : line, padded_width, turn);
  }

  void release_scratch() const {
    detector.model().release_scratch();
    recognizer.model().release_scratch();
    if (orientation) orientation->model().release_scratch();
    correction.release_scratch();
    if (tables) tables->release_scratch();
  }
};

Ocr Ocr::load(const OcrModels& models, const Options& options) {
  require(!models.det.empty() && !models.rec.empty(), "OCR needs both a detector and a recognizer");
  require(!models.table.empty() || (models.layout.empty() && models.table_dictionary.empty()),
          "a layout model or a table dictionary is of no use to OCR without a table model");
  const auto scratch = std::make_shared<vision::SharedScratch>();
  Options shared = options;
  if (!shared.allocator) shared.allocator = scratch;
  Stages stages{scratch, vision::TextDetector::load(models.det, shared),
                vision::TextRecognizer::load(models.rec, models.dictionary, shared),
                vision::PageCorrection(models, shared)};
  if (!models.cls.empty()) stages.orientation = vision::LineOrientation::load(models.cls, shared);
  if (!models.table.empty()) stages.tables = vision::TableReader::load(models, shared);
  scratch->end_loading();
  return Ocr(std::make_shared<const Stages>(std::move(stages)));
}

std::vector<TextLine> Ocr::Stages::read_lines(const Image& page, const RunOptions& options) const {
  const Size seen = vision::detection_size(page.size());
  const bool is_large = int64_t{seen.width} * seen.height > most_pixels_to_keep_scratch;
  if (is_large) release_scratch();
  const std::vector<vision::Quad> boxes = detector.find(page, options);
  if (is_large) release_scratch();

  std::vector<Place> places;
  std::vector<Size> sizes;
  for (const vision::Quad& box : boxes) {
    const Place place{box, vision::enclosing_rectangle({box.begin(), box.end()})};
    if (place.area.width < 1 || place.area.height < 1) continue;
    places.push_back(place);
    sizes.push_back(place.level_size());
  }
  const std::vector<int> widths = padded_widths(sizes, recognizer.least_input());

  // Widest first, so that the threads end together and scratch space never has to grow.
  std::vector<size_t> order(places.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](size_t a, size_t b) { return widths[a] > widths[b]; });
  std::vector<TextLine> lines(places.size());
  const auto read_one = [&](size_t rank, const vision::Turn& turn) {
    const size_t index = order[rank];
    lines[index] = read_line(places[index].level_pixels(page), widths[index], turn);
    lines[index].box = places[index].box;
  };
  vision::take_turns(detector.model().pool(), order.size(), options, read_one);
  return lines;
}

Page Ocr::Stages::read(const Picture& picture, const RunOptions& options) const {
  const auto [image, rotation] = correction.apply(Image(picture), options);
  const int margin = vision::strip_margin(image.size());
  std::vector<TextLine> lines = read_lines(margin > 0 ? framed(image, margin) : image, options);
  for (TextLine& line : lines) {
    for (Point& corner : line.box) {
      corner = {std::clamp(corner.x - margin, 0, image.width()),
                std::clamp(corner.y - margin, 0, image.height())};
    }
  }
  return {image.picture(), rotation, std::move(lines)};
}

std::vector<TextLine> Ocr::read(const Picture& picture, const RunOptions& options) const {
  return stages_->read(picture, options).lines;
}

Page Ocr::read_page(const Picture& picture, const RunOptions& options) const {
  Page page = stages_->read(picture, options);
  const auto read_piece = [&](const Image& piece) {
    const int width = padded_widths({piece.size()}, stages_->recognizer.least_input())[0];
    return stages_->read_line(piece, width, {options}).text;
  };
  if (stages_->tables)
    page.tables = stages_->tables->read(Image(page.picture), page.lines, read_piece, options);
  return page;
}

void Ocr::release_scratch() const {
  stages_->release_scratch();
  stages_->scratch->release();
}

}  // namespace sampan
