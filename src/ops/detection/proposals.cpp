#include "ops/detection/proposals.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "ops/detection/ranking.h"
#include "ops/infer.h"
#include "ops/sequence/offsets.h"

namespace sampan {
namespace {

using Box = std::array<float, 4>;

constexpr float infinity = std::numeric_limits<float>::infinity();

// The anchor with its centre moved by delta[0..1] of its size, and its size scaled by exp(delta[2..3]).
Box moved_anchor(const float* anchor, const float* delta, float border) {
  Box box;
  for (int axis = 0; axis < 2; ++axis) {
    const float size = anchor[axis + 2] - anchor[axis] + border;
    const float centre = delta[axis] * size + (anchor[axis] + size / 2);
    const float half = std::exp(delta[axis + 2]) * size / 2;
    box[axis] = centre - half;
    box[axis + 2] = centre + half - border;
  }
  return box;
}

void clip(Box& box, float last_x, float last_y) {
  for (int i = 0; i < 4; ++i) box[i] = std::max(std::min(box[i], i % 2 ? last_y : last_x), 0.f);
}

bool is_usable(const GenerateProposals& op, const Box& box, const float* image) {
  const float border = op.suppression.border;
  for (int axis = 0; axis < 2; ++axis) {
    const float extent = box[axis + 2] - box[axis];
    if (!((op.scaled ? extent / image[2] : extent) + border >= std::max(op.min_size, 1.f))) return false;
    if (border != 0 && !(box[axis] + (extent + border) / 2 <= image[1 - axis])) return false;
  }
  return true;
}

void write_rows(const Call& call, int output, const std::vector<float>& rows, int64_t width) {
  std::copy(rows.begin(), rows.end(),
            call.allocate(output, DType::f32, {std::ssize(rows) / width, width}).data<float>());
}

struct Candidate {
  int64_t label;
  float score;
  Box box;
};

// The best boxes of each level of one image, decoded.
std::vector<Candidate> retina_candidates(const RetinaDetections& op, const Call& call, int64_t image) {
  const float* info = call.input(0).data<float>() + 3 * image;
  std::vector<Candidate> candidates;
  for (int input = 1; input < call.input_count() && op.per_level != 0; input += 3) {
    const int64_t anchors = call.input(input + 1).shape()[1], classes = call.input(input + 1).shape()[2];
    const float* deltas = call.input(input).data<float>() + image * anchors * 4;
    const ScoreTable scores{call.input(input + 1).data<float>() + image * anchors * classes,
                            anchors * classes};
    const float threshold = input + 3 < call.input_count() ? op.score_threshold : 0;
    int64_t taken = 0;
    visit_best_first(scores, threshold, op.per_level, [&](int64_t, int64_t place, float score) {
      const int64_t at = place / classes * 4;
      Box box = moved_anchor(call.input(input + 2).data<float>() + at, deltas + at, 1);
      for (float& coordinate : box) coordinate /= info[2];
      clip(box, std::round(info[1] / info[2]) - 1, std::round(info[0] / info[2]) - 1);
      candidates.push_back({place % classes, score, box});
      return ++taken != op.per_level;
    });
  }
  return candidates;
}

}  // namespace

Types GenerateProposals::infer(Inputs in) const {
  require_type(in[0], DType::f32, {any_size, any_size}, "the scores");
  const int64_t images = in[0].shape[0], anchors = in[0].shape[1];
  require_type(in[1], DType::f32, {images, anchors, 4}, "the deltas");
  require_type(in[2], DType::f32, {images, any_size}, "the images' sizes");
  require(in[2].shape[1] < 0 || in[2].shape[1] >= (scaled ? 3 : 2),
          "the images' sizes {} have too few columns", in[2]);
  require_type(in[3], DType::f32, {anchors, 4}, "the anchors");
  require_type(in[4], DType::f32, {anchors, 4}, "the variances");
  return {{DType::f32, {Shape::dynamic, 4}}, {DType::f32, {Shape::dynamic, 1}}, offsets_type(images)};
}

void GenerateProposals::run(const Call& call) const {
  // A box grows to at most 1000 / 16 times its anchor, as in Detectron.
  const float max_growth = std::log(1000.f / 16);
  const int64_t images = call.input(0).shape()[0], anchors = call.input(0).shape()[1];
  const bool suppresses = suppression.threshold > 0;
  std::vector<float> boxes, scores;
  int64_t* offsets = call.output(2).data<int64_t>();
  offsets[0] = 0;
  for (int64_t i = 0; i < images; ++i) {
    const float* image = call.input(2).data<float>() + i * call.input(2).shape()[1];
    const float* deltas = call.input(1).data<float>() + i * anchors * 4;
    const ScoreTable table{call.input(0).data<float>() + i * anchors, anchors};
    KeptBoxes so_far(suppression);
    int64_t seen = 0;
    visit_best_first(
        table, -infinity, considered > 0 ? considered : -1, [&](int64_t, int64_t anchor, float score) {
          if (++seen % 1024 == 0) call.context().check_interrupt();
          Box delta;
          for (int k = 0; k < 4; ++k) {
            delta[k] = call.input(4).data<float>()[anchor * 4 + k] * deltas[anchor * 4 + k];
            if (k >= 2) delta[k] = std::min(delta[k], max_growth);
          }
          Box box = moved_anchor(call.input(3).data<float>() + anchor * 4, delta.data(), suppression.border);
          clip(box, image[1] - suppression.border, image[0] - suppression.border);
          if (is_usable(*this, box, image) && (!suppresses || so_far.offer(box.data()))) {
            boxes.insert(boxes.end(), box.begin(), box.end());
            scores.push_back(score);
            if (suppresses && std::ssize(scores) - offsets[i] == kept) return false;
          }
          return seen != considered;
        });
    offsets[i + 1] = std::max<int64_t>(std::ssize(scores), offsets[i] + 1);
    scores.resize(offsets[i + 1]);
    boxes.resize(offsets[i + 1] * 4);
  }
  write_rows(call, 0, boxes, 4);
  write_rows(call, 1, scores, 1);
}

Types DistributeProposals::infer(Inputs in) const {
  require(first_level >= 0 && first_level <= last_level && last_level < max_levels,
          "levels {} to {} do not lie between 0 and {}", first_level, last_level, max_levels - 1);
  require_type(in[0], DType::f32, {any_size, 4}, "the boxes");
  Types types{{DType::i32, {in[0].shape[0], 1}}};
  for (int64_t level = first_level; level <= last_level; ++level) {
    types.push_back({DType::f32, {Shape::dynamic, 4}});
    types.push_back(offsets_type(count_sequences(in[1])));
  }
  return types;
}

void DistributeProposals::run(const Call& call) const {
  const int64_t count = call.input(0).shape()[0];
  const Sequences images = Sequences::packed(call.input(1), count);
  const float* boxes = call.input(0).data<float>();
  Ints levels(count);
  for (int64_t i = 0; i < count; ++i) {
    const float octaves = std::log2(std::sqrt(box_area(boxes + 4 * i, border)) / reference_size + 1e-6f);
    levels[i] = std::clamp(convert<int64_t>(std::floor(octaves + static_cast<float>(reference_level))),
                           first_level, last_level);
  }
  int32_t* places = call.output(0).data<int32_t>();
  int32_t place = 0;
  for (int64_t level = first_level; level <= last_level; ++level) {
    const int output = static_cast<int>(1 + 2 * (level - first_level));
    float* to =
        call.allocate(output, DType::f32, {std::count(levels.begin(), levels.end(), level), 4}).data<float>();
    int64_t* offsets = call.output(output + 1).data<int64_t>();
    offsets[0] = 0;
    for (int64_t image = 0; image < images.count(); ++image) {
      offsets[image + 1] = offsets[image];
      for (int64_t i = images.row(image); i < images.row(image + 1); ++i) {
        if (levels[i] != level) continue;
        std::copy_n(boxes + 4 * i, 4, to + 4 * offsets[image + 1]++);
        places[i] = place++;
      }
    }
  }
}

Types CollectProposals::infer(Inputs in) const {
  require(kept >= 0, "{} boxes cannot be kept", kept);
  require_type(in[0], DType::f32, {any_size, 4}, "the boxes");
  require_type(in[1], DType::f32, {in[0].shape[0]}, "the scores");
  require_type(in[2], DType::i64, {in[0].shape[0]}, "the image of each box");
  return {{DType::f32, {Shape::dynamic, 4}}, offsets_type(count_sequences(in[3]))};
}

void CollectProposals::run(const Call& call) const {
  const int64_t images = call.output(1).count() - 1;
  const int64_t* image_of = call.input(2).data<int64_t>();
  int64_t* offsets = call.output(1).data<int64_t>();
  std::fill_n(offsets, images + 1, 0);
  Ints best;
  visit_best_first({call.input(1).data<float>(), call.input(1).count()}, -infinity, kept,
                   [&](int64_t, int64_t box, float) {
                     if (std::ssize(best) == kept) return false;
                     require(image_of[box] >= 0 && image_of[box] < images, "a box belongs to image {} of {}",
                             image_of[box], images);
                     best.push_back(box);
                     ++offsets[image_of[box] + 1];
                     return std::ssize(best) < kept;
                   });
  std::partial_sum(offsets, offsets + images + 1, offsets);
  Ints next(offsets, offsets + images);
  float* to = call.allocate(0, DType::f32, {std::ssize(best), 4}).data<float>();
  for (const int64_t box : best)
    std::copy_n(call.input(0).data<float>() + 4 * box, 4, to + 4 * next[image_of[box]]++);
}

Types RetinaDetections::infer(Inputs in) const {
  require_type(in[0], DType::f32, {any_size, 3}, "the images' sizes");
  require_rank(in[2], 3, "the scores");
  for (int input = 1; input < in.size(); input += 3) {
    require_type(in[input], DType::f32, {in[0].shape[0], any_size, 4}, "the deltas");
    const int64_t anchors = in[input].shape[1];
    require_type(in[input + 1], DType::f32, {in[0].shape[0], anchors, in[2].shape[2]}, "the scores");
    require_type(in[input + 2], DType::f32, {anchors, 4}, "the anchors");
  }
  return {{DType::f32, {Shape::dynamic, 6}}, offsets_type(in[0].shape[0])};
}

void RetinaDetections::run(const Call& call) const {
  std::vector<float> rows;
  int64_t* offsets = call.output(1).data<int64_t>();
  offsets[0] = 0;
  for (int64_t image = 0; image < call.input(0).shape()[0]; ++image) {
    std::vector<Candidate> candidates = retina_candidates(*this, call, image);
    std::stable_sort(candidates.begin(), candidates.end(), [](const Candidate& a, const Candidate& b) {
      return a.score != b.score ? a.score > b.score : a.label < b.label;
    });
    std::vector<KeptBoxes> kept(candidates.empty() ? 0 : call.input(2).shape()[2], KeptBoxes(suppression));
    int64_t count = 0;
    for (const auto& [label, score, box] : candidates) {
      if (count == per_image) break;
      call.context().check_interrupt();
      if (!kept[label].offer(box.data())) continue;
      rows.insert(rows.end(), {static_cast<float>(label + 1), score, box[0], box[1], box[2], box[3]});
      ++count;
    }
    offsets[image + 1] = offsets[image] + count;
  }
  write_rows(call, 0, rows, 6);
}

}  // namespace sampan
