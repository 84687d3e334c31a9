// The last steps of detectors and taggers.
#include "formats/write/exporter.h"
#include "ops/detection/nms.h"
#include "ops/detection/yolo_box.h"
#include "ops/math/elementwise.h"
#include "ops/math/reduce.h"
#include "ops/sequence/decode.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/generate.h"
#include "ops/tensor/rearrange.h"
#include "ops/tensor/views.h"

namespace sampan::formats::writing {
namespace {

Attributes nms_attributes(const Shortlist& shortlist, float border, const Attributes& more) {
  Attributes all{float32("score_threshold", shortlist.score_threshold),
                 int32("nms_top_k", shortlist.per_class), int32("keep_top_k", shortlist.per_image),
                 int32("background_label", shortlist.background), flag("normalized", border == 0)};
  all.insert(all.end(), more.begin(), more.end());
  return all;
}

Values write_multiclass_nms(const Task& task, const MulticlassNms& op) {
  require<UnsupportedError>(!task.optional(2), "a box for each class");
  Values results = task.add_all("multiclass_nms3", task.out.operands({task.in[0], task.in[1], {}}),
                                nms_attributes(op.shortlist, op.suppression.border,
                                               {float32("nms_threshold", op.suppression.threshold),
                                                float32("nms_eta", op.suppression.decay)}));
  if (!op.placeholder) return results;
  // Only Paddle 2's first form of the op gives [[-1]] for no detection.
  Value &detections = results[0], &counts = results[2];
  const Value found = size_along(detections, 0),
              is_empty = binary(Binary::equal, found, scalar_like(found, 0));
  const Value sizes = where(is_empty, task.out.ints({1, 1}), shape_of(detections));
  const Value elements = concat({flatten(detections, 0, 1), task.out.constant(floats_tensor({-1}))}, 0);
  detections = reshape(
      slice_between(elements, 0, task.out.ints({0}), reduce(Reduce::product, sizes, {0}, true)), sizes);
  const Value is_first = binary(Binary::equal, places_along(counts, 0), scalar_like(found, 0));
  counts = counts + cast(binary(Binary::bitwise_and, is_empty, is_first), DType::i32);
  return results;
}

Values write_matrix_nms(const Task& task, const MatrixNms& op) {
  return task.add_all("matrix_nms", task.out.operands(task.in),
                      nms_attributes(op.shortlist, op.border,
                                     {float32("post_threshold", op.final_threshold),
                                      flag("use_gaussian", op.gaussian.has_value()),
                                      float32("gaussian_sigma", op.gaussian.value_or(2))}));
}

Values write_yolo_box(const Task& task, const YoloBox& op) {
  return task.add_all(
      "yolo_box", {task.out.operand(task.in[0], first_order(4)), task.out.operand(task.in[1])},
      {int32s("anchors", op.anchors), int32("class_num", op.classes), float32("conf_thresh", op.threshold),
       int32("downsample_ratio", op.stride), flag("clip_bbox", op.clip), float32("scale_x_y", op.reach),
       flag("iou_aware", op.overlap_share.has_value()),
       float32("iou_aware_factor", op.overlap_share.value_or(0.5))});
}

/// The scores for starting and for stopping are added to those of each sequence's first and last step.
Values write_viterbi(const Task& task) {
  Value scores = task.in[0];
  require<UnsupportedError>(scores.rank() == 3, "packed sequences");
  const Value steps = size_along(scores, 1);
  const Value lengths = task.optional(4) ? task.in[4] : expand(steps, size_along(scores, 0));
  const auto add_at = [&](Value step, Value extra) {
    const Value is_there = binary(Binary::equal, places_along(scores, 1), step);
    if (extra) scores = scores + where(is_there, extra, scalar_like(extra, 0));
  };
  add_at(scalar_like(lengths, 0), task.optional(2));
  add_at(unsqueeze(lengths - 1, {1, 2}), task.optional(3));
  const Values results = task.out.values(
      task.document().add_all("viterbi_decode", task.out.operands({scores, task.in[1], lengths}),
                              {flag("include_bos_eos_tag", false)},
                              {task.results[1], {DType::i64, {scores.shape()[0], Shape::dynamic}}}));
  // Paddle's labels end with the longest sequence.
  const Value zeros = expand(scalar_like(lengths, 0), slice(shape_of(scores), 0, 0, 2));
  return {slice_between(concat({results[1], zeros}, 1), 1, task.out.ints({0}), steps), results[0]};
}

}  // namespace

Values write_decoding(const Task& task) {
  if (const auto* op = task.op.as<MulticlassNms>()) return write_multiclass_nms(task, *op);
  if (const auto* op = task.op.as<MatrixNms>()) return write_matrix_nms(task, *op);
  if (const auto* op = task.op.as<YoloBox>()) return write_yolo_box(task, *op);
  if (task.op.as<Viterbi>()) return write_viterbi(task);
  return {};
}

}  // namespace sampan::formats::writing
