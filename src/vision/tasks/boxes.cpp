#include "vision/tasks/boxes.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "core/elements.h"
#include "ops/detection/overlap.h"

namespace sampan::vision {
namespace {

/// A row is a class, a score, and then a level box with up to two numbers for its order, or a rotated box.
constexpr int64_t level_width = 6, rotated_width = 10;

bool is_row_width(int64_t width) {
  return (width >= level_width && width <= level_width + 2) || width == rotated_width;
}

std::vector<Found> from_rows(const Tensor& rows, const PerClass<float>& threshold) {
  // With nothing to report, old models give [[-1]].
  if (rows.count() <= 1) return {};
  const int64_t width = rows.shape().back();
  require<UnsupportedError>(is_row_width(width), "the detector gave {}, not rows of boxes", rows.shape());
  std::vector<Found> result;
  for (const float *row = rows.data<float>(), *end = row + rows.count(); row != end; row += width) {
    if (!(row[0] >= 0 && row[1] > threshold[convert<int>(row[0])])) continue;
    Found& found = result.emplace_back(Found{convert<int>(row[0]), row[1], {row[2], row[3], row[4], row[5]}});
    if (width == rotated_width) {
      std::copy_n(row + 2, 8, found.corners.emplace().begin());
      std::tie(found.box[0], found.box[2]) = std::minmax({row[2], row[4], row[6], row[8]});
      std::tie(found.box[1], found.box[3]) = std::minmax({row[3], row[5], row[7], row[9]});
    } else if (width > level_width) {
      found.order = {row[6], width > 7 ? -row[7] : 0};
    }
  }
  return result;
}

std::vector<Found> from_candidates(const Tensor& boxes, const Tensor& scores,
                                   const PerClass<float>& threshold) {
  const int64_t count = scores.shape().back();
  require<ModelError>(boxes.shape() == Shape{1, count, 4} && scores.shape()[0] == 1,
                      "the detector gave boxes {} and scores {}, which do not belong together", boxes.shape(),
                      scores.shape());
  std::vector<Found> result;
  const float* score = scores.data<float>();
  for (int64_t i = 0, end = scores.count(); i < end; ++i) {
    if (!(score[i] > threshold[threshold.own.empty() ? 0 : i / count])) continue;
    const float* box = boxes.data<float>() + i % count * 4;
    result.push_back({static_cast<int>(i / count), score[i], {box[0], box[1], box[2], box[3]}});
  }
  return result;
}

/// The mean of 0, 1, 2... under the softmax of `odds`.
double expectation(const float* odds, int64_t bins) {
  const float most = *std::max_element(odds, odds + bins);
  double total = 0, sum = 0;
  for (int64_t bin = 0; bin < bins; ++bin) {
    const double share = std::exp(odds[bin] - most);
    total += share;
    sum += share * static_cast<double>(bin);
  }
  return sum / total;
}

std::vector<Found> from_distances(std::span<const Tensor> outputs, Size seen, const BoxRule& rule,
                                  const PerClass<float>& threshold) {
  const size_t levels = outputs.size() / 2;
  require<ModelError>(rule.strides.size() == levels,
                      "the detector has {} levels, but its fpn_stride lists {}", levels, rule.strides.size());
  std::vector<Found> result;
  for (size_t level = 0; level < levels; ++level) {
    const Tensor &scores = outputs[level], &odds = outputs[levels + level];
    const double stride = rule.strides[level];
    const auto across = convert<int64_t>(std::ceil(seen.width / stride));
    const int64_t cells = across * convert<int64_t>(std::ceil(seen.height / stride));
    const int64_t classes = scores.shape().back(), bins = odds.shape().back() / 4;
    require<ModelError>(
        scores.shape() == Shape{1, cells, classes} && odds.shape() == Shape{1, cells, 4 * bins} && bins > 0,
        "the detector gave {} and {}, but {}x{} pixels at a stride of {} make {} cells", scores.shape(),
        odds.shape(), seen.width, seen.height, stride, cells);
    const float* score = scores.data<float>();
    for (int64_t i = 0; i < cells * classes; ++i) {
      if (!(score[i] > threshold[threshold.own.empty() ? 0 : i % classes])) continue;
      const int64_t cell = i / classes, place[] = {cell % across, cell / across};
      Found& found = result.emplace_back(Found{static_cast<int>(i % classes), score[i]});
      for (int side = 0; side < 4; ++side) {
        const double distance = expectation(odds.data<float>() + (cell * 4 + side) * bins, bins);
        const double centre = static_cast<double>(place[side % 2]) + 0.5;
        found.box[side] = static_cast<float>((side < 2 ? centre - distance : centre + distance) * stride);
      }
    }
  }
  return result;
}

std::vector<Found> suppressed(const std::vector<Found>& best_first, const BoxRule& rule) {
  std::map<int, KeptBoxes> kept;
  std::map<int, int> offered;
  std::vector<Found> result;
  for (const Found& found : best_first) {
    if (std::ssize(result) == rule.per_picture) break;
    if (offered[found.class_id]++ >= rule.per_class) continue;
    KeptBoxes& rivals = kept.try_emplace(found.class_id, Suppression{rule.overlap}).first->second;
    if (rivals.offer(found.box.data())) result.push_back(found);
  }
  return result;
}

}  // namespace

std::optional<BoxForm> box_form(const std::vector<Port>& outputs) {
  if (outputs.empty() || outputs[0].dtype != DType::f32) return std::nullopt;
  const Shape& first = outputs[0].shape;
  if (first.rank() == 2 && (first[1] < 0 || is_row_width(first[1]))) return BoxForm::rows;
  const auto is_cube = [](const Port& port) { return port.dtype == DType::f32 && port.shape.rank() == 3; };
  if (outputs.size() % 2 != 0 || !std::ranges::all_of(outputs, is_cube)) return std::nullopt;
  if (outputs.size() > 2) return BoxForm::distances;
  return may_equal(first[2], 4) ? std::optional(BoxForm::candidates) : std::nullopt;
}

void sort_by_score(std::vector<Found>& found) {
  std::ranges::stable_sort(found, std::greater{}, &Found::score);
}

std::vector<Found> decode_boxes(BoxForm form, std::span<const Tensor> outputs, Size seen, const BoxRule& rule,
                                const PerClass<float>& threshold) {
  std::vector<Found> found = form == BoxForm::rows ? from_rows(outputs[0], threshold)
                             : form == BoxForm::candidates
                                 ? from_candidates(outputs[0], outputs[1], threshold)
                                 : from_distances(outputs, seen, rule, threshold);
  sort_by_score(found);
  return form == BoxForm::rows ? found : suppressed(found, rule);
}

}  // namespace sampan::vision
