#include "vision/ocr/detector.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "graph/network.h"
#include "vision/settings.h"

namespace sampan::vision {
namespace {

// PaddleOCR's pipeline uses these whatever inference.yml says: the file's serve the detector used alone.
constexpr int min_short_side = 64, max_long_side = 4000;
constexpr float pixel_threshold = 0.3f;
constexpr double box_threshold = 0.6, unclip_ratio = 1.5;

/// The model halves its maps five times.
constexpr int side_multiple = 32;

double short_side(const Rectangle& rectangle) { return std::min(rectangle.width, rectangle.height); }

/// The model marks only the core of a line, which is grown back here in proportion to its thickness.
std::optional<Rectangle> line_around(std::vector<Point> region, const Map& map) {
  const Rectangle core = enclosing_rectangle(std::move(region));
  if (short_side(core) < 3 || mean_within(map, core.truncated()) < box_threshold) return std::nullopt;
  const double distance = core.width * core.height * unclip_ratio / (2 * (core.width + core.height));
  const Rectangle line = enclosing_rectangle(grown(core.truncated(), distance));
  return short_side(line) < 5 ? std::nullopt : std::optional(line);
}

/// In single precision, since halves are common and must fall as they do in PaddleOCR.
int rescaled(double place, int from, int to) {
  const float scaled = static_cast<float>(place) * static_cast<float>(static_cast<double>(to) / from);
  return static_cast<int>(std::clamp<double>(std::nearbyint(scaled), 0, to));
}

}  // namespace

Size detection_size(Size picture) {
  double width = picture.width, height = picture.height;
  const auto scale = [&](double ratio) {
    width = std::trunc(width * ratio);
    height = std::trunc(height * ratio);
  };
  if (std::min(width, height) < min_short_side) scale(min_short_side / std::min(width, height));
  if (std::max(width, height) > max_long_side) scale(max_long_side / std::max(width, height));
  const auto rounded = [](double side) {
    return side_multiple * std::max(1, static_cast<int>(std::nearbyint(side / side_multiple)));
  };
  return {rounded(width), rounded(height)};
}

std::vector<Quad> find_boxes(const Map& map, const RegionRule& rule, Size picture, ThreadPool* pool) {
  std::vector<Quad> boxes;
  for (std::vector<Point>& region : find_regions(map, rule, pool)) {
    const std::optional<Rectangle> line = line_around(std::move(region), map);
    if (!line) continue;
    std::transform(line->corners.begin(), line->corners.end(), boxes.emplace_back().begin(),
                   [&](Vector corner) {
                     return Point{rescaled(corner.x, map.size.width, picture.width),
                                  rescaled(corner.y, map.size.height, picture.height)};
                   });
  }
  return boxes;
}

void sort_for_reading(std::vector<Quad>& boxes) {
  std::stable_sort(boxes.begin(), boxes.end(), [](const Quad& a, const Quad& b) {
    return std::pair(a[0].y, a[0].x) < std::pair(b[0].y, b[0].x);
  });
  const auto is_left_in_row = [](Point a, Point b) { return std::abs(a.y - b.y) < 10 && a.x < b.x; };
  for (size_t next = 1; next < boxes.size(); ++next) {
    for (size_t i = next; i > 0 && is_left_in_row(boxes[i][0], boxes[i - 1][0]); --i) {
      std::swap(boxes[i], boxes[i - 1]);
    }
  }
}

TextDetector TextDetector::load(const std::filesystem::path& path, const Options& options) {
  constexpr int64_t any = Shape::dynamic;
  Network network = read_picture_network(path, "a text detector", {any, 1, any, any});
  Normalization normalization{.format = PixelFormat::bgr};
  RegionRule rule{.threshold = pixel_threshold, .max_regions = 1000};
  use_settings(path, [&](const Settings& settings) {
    settings.require_postprocess("name", "DBPostProcess");
    settings.require_postprocess("box_type", "quad");
    settings.require_postprocess("score_mode", "fast");
    normalization = settings.normalization(normalization);
    rule.dilate = settings.postprocess()["use_dilation"].boolean(false);
    const double most =
        settings.postprocess()["max_candidates"].number(static_cast<double>(rule.max_regions));
    require(most >= 1 && most <= 100'000, "max_candidates is {}, not from 1 to 100000", most);
    rule.max_regions = static_cast<size_t>(most);
  });
  return {PictureModel(std::move(network), options), normalization, rule};
}

std::vector<Quad> TextDetector::find(const Image& image, const RunOptions& options) const {
  // PaddleOCR pads such a picture with black.
  const bool is_tiny = image.width() + image.height() < 2 * side_multiple;
  const Image seen =
      is_tiny ? placed(image, {},
                       {std::max(image.width(), side_multiple), std::max(image.height(), side_multiple)})
              : image;
  const Size size = detection_size(seen.size());
  ThreadPool* const pool = &model_.pool();
  const Tensor map = model_.run(to_planes(seen, size, size.width, normalization_, pool), {options})[0];
  const Shape& shape = map.shape();
  require<ModelError>(
      shape.count(0, 2) == 1 && map.count() > 0 && shape[2] <= size.height && shape[3] <= size.width,
      "the text detector gave {} for a picture of {}x{} pixels, which is not a map of it", shape, size.width,
      size.height);
  const Size map_size{static_cast<int>(shape[3]), static_cast<int>(shape[2])};
  std::vector<Quad> boxes = find_boxes({map.data<float>(), map_size}, rule_, seen.size(), pool);
  for (Quad& box : boxes) {
    for (Point& corner : box)
      corner = {std::min(corner.x, image.width()), std::min(corner.y, image.height())};
  }
  sort_for_reading(boxes);
  return boxes;
}

}  // namespace sampan::vision
