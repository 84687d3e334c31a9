#include "ops/detection/nms.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "ops/detection/ranking.h"
#include "ops/infer.h"
#include "ops/sequence/offsets.h"

namespace sampan {
namespace {

struct Detection {
  int64_t label, place;
  float score;
};

using Detections = std::vector<Detection>;

bool is_full(int64_t count, int64_t limit) { return limit >= 0 && count >= limit; }

// Checks boxes that all classes share, and gives the number of images.
int64_t check_shared_boxes(Inputs in) {
  require_type(in[0], DType::f32, {any_size, any_size, any_size}, "the boxes");
  require_type(in[1], DType::f32, {in[0].shape[0], any_size, in[0].shape[1]}, "the scores");
  return in[0].shape[0];
}

Types detection_types(int64_t images, int64_t coordinates) {
  return {{DType::f32, {Shape::dynamic, coordinates < 0 ? Shape::dynamic : coordinates + 2}},
          {DType::i32, {Shape::dynamic, 1}},
          {DType::i32, {images}}};
}

void write_detections(const Call& call, const Detections& detections) {
  const int64_t coordinates = call.input(0).shape()[2], count = std::ssize(detections);
  float* row = call.allocate(0, DType::f32, {count, coordinates + 2}).data<float>();
  int32_t* place = call.allocate(1, DType::i32, {count, 1}).data<int32_t>();
  for (const Detection& detection : detections) {
    *row++ = static_cast<float>(detection.label);
    *row++ = detection.score;
    row = std::copy_n(call.input(0).data<float>() + detection.place * coordinates, coordinates, row);
    *place++ = static_cast<int32_t>(detection.place);
  }
}

// Whether a box survives depends only on better ones of its class. So all classes are taken together, best
// first, and the work ends as soon as the image has its share of detections.
void suppress_image(const MulticlassNms& op, const Call& call, const ScoreTable& scores, int64_t first_box,
                    Detections& detections) {
  const Shortlist& shortlist = op.shortlist;
  if (scores.columns == 0 || shortlist.per_image == 0 || shortlist.per_class == 0) return;
  const bool box_per_class = call.has(2);
  const float* boxes = call.input(0).data<float>();
  const int64_t coordinates = call.input(0).shape()[2], start = std::ssize(detections);
  std::vector<KeptBoxes> kept(scores.rows, KeptBoxes(op.suppression, coordinates));
  Ints considered(scores.rows);
  int64_t open_classes = scores.rows - (scores.skipped_row >= 0 && scores.skipped_row < scores.rows ? 1 : 0);

  // A few candidates usually fall for each that stays.
  const int64_t expected = shortlist.per_image < 0 ? -1 : 4 * std::min<int64_t>(shortlist.per_image, 1 << 20);
  visit_best_first(scores, shortlist.score_threshold, expected, [&](int64_t label, int64_t box, float score) {
    if (is_full(considered[label], shortlist.per_class)) return true;
    if (is_full(++considered[label], shortlist.per_class)) --open_classes;
    if (considered[label] % 1024 == 0) call.context().check_interrupt();
    const int64_t place = box_per_class ? (first_box + box) * scores.rows + label : first_box + box;
    if (kept[label].offer(boxes + place * coordinates)) detections.push_back({label, place, score});
    return open_classes > 0 && !is_full(std::ssize(detections) - start, shortlist.per_image);
  });
  std::sort(detections.begin() + start, detections.end(), [&](const Detection& a, const Detection& b) {
    if (box_per_class) return std::tie(a.label, a.place) < std::tie(b.label, b.place);
    return std::tie(a.label, b.score, a.place) < std::tie(b.label, a.score, b.place);
  });
}

// Each better box j scales the score of box i by f(overlap of i and j) / f(j's own worst overlap), and the
// smallest such factor holds.
void decay_class(const MatrixNms& op, const Call& call, int64_t image, int64_t label,
                 Detections& detections) {
  const Shape& shape = call.input(1).shape();
  const float* boxes = call.input(0).data<float>();
  const ScoreTable scores{call.input(1).data<float>() + (image * shape[1] + label) * shape[2], shape[2]};
  // The boxes so far, each with its own worst overlap.
  std::vector<std::pair<const float*, float>> better;
  const auto decay = [&](int64_t, int64_t column, float score) {
    if (better.size() % 1024 == 1023) call.context().check_interrupt();
    const int64_t place = image * shape[2] + column;
    float worst = 0, factor = 1, exponent = 0;
    for (const auto& [other, its_worst] : better) {
      const float overlap = box_overlap(boxes + place * 4, other, op.border);
      worst = std::max(worst, overlap);
      if (op.gaussian) {
        exponent = std::min(exponent, (its_worst * its_worst - overlap * overlap) * *op.gaussian);
      } else {
        factor = std::min(factor, (1 - overlap) / (1 - its_worst));
      }
    }
    better.emplace_back(boxes + place * 4, worst);
    score *= op.gaussian ? std::exp(exponent) : factor;
    if (score > op.final_threshold) detections.push_back({label, place, score});
    return !is_full(std::ssize(better), op.shortlist.per_class);
  };
  visit_best_first(scores, op.shortlist.score_threshold, op.shortlist.per_class, decay);
}

}  // namespace

Types MulticlassNms::infer(Inputs in) const {
  int64_t images = 0;
  if (in.has(2)) {
    require_type(in[0], DType::f32, {any_size, any_size, any_size}, "the boxes");
    require_type(in[1], DType::f32, {in[0].shape[1], in[0].shape[0]}, "the scores, by class,");
    images = count_sequences(in[2]);
  } else {
    images = check_shared_boxes(in);
  }
  const int64_t coordinates = in[0].shape[2];
  require(may_equal(coordinates, 4) || (coordinates > 0 && coordinates <= 32 && coordinates % 8 == 0),
          "a box has 4, 8, 16, 24 or 32 coordinates, not {}", coordinates);
  return detection_types(images, placeholder ? Shape::dynamic : coordinates);
}

void MulticlassNms::run(const Call& call) const {
  const Shape& shape = call.input(1).shape();
  const bool box_per_class = call.has(2);
  const Sequences images = box_per_class ? Sequences::packed(call.input(2), shape[1])
                                         : Sequences::padded(shape[0], shape[2], nullptr);
  const int64_t classes = shape[box_per_class ? 0 : 1];
  int32_t* counts = call.output(2).data<int32_t>();
  Detections detections;
  for (int64_t i = 0; i < images.count(); ++i) {
    const float* scores = call.input(1).data<float>() + images.row(i) * (box_per_class ? 1 : classes);
    const size_t before = detections.size();
    suppress_image(*this, call, {scores, images.length(i), classes, shape.back(), shortlist.background},
                   images.row(i), detections);
    counts[i] = static_cast<int32_t>(detections.size() - before);
  }
  if (placeholder && detections.empty()) {
    *call.allocate(0, DType::f32, {1, 1}).data<float>() = -1;
    call.allocate(1, DType::i32, {0, 1});
    if (images.count() > 0) counts[0] = 1;
  } else {
    write_detections(call, detections);
  }
}

Types MatrixNms::infer(Inputs in) const {
  const int64_t images = check_shared_boxes(in);
  require(may_equal(in[0].shape[2], 4), "a box has 4 coordinates, not {}", in[0].shape[2]);
  return detection_types(images, 4);
}

void MatrixNms::run(const Call& call) const {
  const Shape& shape = call.input(1).shape();
  const int64_t classes = shape[2] == 0 || shortlist.per_class == 0 ? 0 : shape[1];
  Detections detections, found;
  for (int64_t image = 0; image < shape[0]; ++image) {
    found.clear();
    for (int64_t label = 0; label < classes; ++label) {
      if (label != shortlist.background) decay_class(*this, call, image, label, found);
    }
    const int64_t count =
        is_full(std::ssize(found), shortlist.per_image) ? shortlist.per_image : std::ssize(found);
    std::partial_sort(found.begin(), found.begin() + count, found.end(),
                      [](const Detection& a, const Detection& b) {
                        return std::tie(b.score, a.label, a.place) < std::tie(a.score, b.label, b.place);
                      });
    detections.insert(detections.end(), found.begin(), found.begin() + count);
    call.output(2).data<int32_t>()[image] = static_cast<int32_t>(count);
  }
  write_detections(call, detections);
}

Types Nms::infer(Inputs in) const {
  require_type(in[0], DType::f32, {any_size, 4}, "the boxes");
  return {{DType::i64, {Shape::dynamic}}};
}

// Unlike KeptBoxes, this keeps a box whose overlap is 0 / 0.
void Nms::run(const Call& call) const {
  const float* boxes = call.input(0).data<float>();
  Ints kept;
  for (int64_t i = 0; i < call.input(0).shape()[0]; ++i) {
    if (i % 1024 == 1023) call.context().check_interrupt();
    const auto rules_out = [&](int64_t other) {
      return box_overlap(boxes + 4 * i, boxes + 4 * other, 0) > threshold;
    };
    if (std::none_of(kept.begin(), kept.end(), rules_out)) kept.push_back(i);
  }
  std::copy(kept.begin(), kept.end(), call.allocate(0, DType::i64, {std::ssize(kept)}).data<int64_t>());
}

}  // namespace sampan
