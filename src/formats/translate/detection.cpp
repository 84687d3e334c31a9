// Choosing among boxes, and sampling maps by them.
#include "formats/translate/layout.h"
#include "formats/translate/offsets.h"
#include "ops/detection/deformable.h"
#include "ops/detection/nms.h"
#include "ops/detection/proposals.h"
#include "ops/detection/regions.h"
#include "ops/math/elementwise.h"
#include "ops/sequence/rows.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/rearrange.h"
#include "ops/tensor/views.h"

namespace sampan::formats {
namespace {

float real(const Site& op, std::string_view name, double fallback) {
  return static_cast<float>(op.number(name, fallback));
}

Value counts_of(Value offsets) { return cast(lengths_of(offsets), DType::i32); }

Shortlist read_shortlist(const Site& op) {
  return {.score_threshold = static_cast<float>(op.number("score_threshold")),
          .background = op.integer("background_label", 0),
          .per_class = op.integer("nms_top_k"),
          .per_image = op.integer("keep_top_k")};
}

float border_unless_normalized(const Site& op) { return op.flag("normalized", true) ? 0 : 1; }
float border_if_pixel_offset(const Site& op) { return op.flag("pixel_offset", true) ? 1 : 0; }

void set_detections(Site& op, const Values& results) {
  const Value offsets = offsets_of(results[2]);
  for (int i = 0; i < 3; ++i) {
    op.set(i, results[i]);
    op.set_lod(i, i < 2 ? Values{offsets} : Values{});
  }
}

void translate_multiclass_nms(Site& op) {
  const MulticlassNms nms{
      read_shortlist(op),
      {real(op, "nms_threshold", 0.3), real(op, "nms_eta", 1), border_unless_normalized(op)},
      op.output_count(1) == 0};
  Values inputs{op.input("boxes"), op.input("scores")};
  if (inputs[1].rank() == 2) {
    inputs[1] = transpose(inputs[1], {1, 0});
    inputs.push_back(box_offsets(op, "boxes"));
  }
  set_detections(op, apply_all(nms, inputs));
}

void translate_matrix_nms(Site& op) {
  MatrixNms nms{read_shortlist(op), border_unless_normalized(op), real(op, "post_threshold", 0)};
  if (op.flag("use_gaussian")) nms.gaussian = real(op, "gaussian_sigma", 2);
  set_detections(op, apply_all(nms, {op.input("boxes"), op.input("scores")}));
}

void translate_nms(Site& op) { op.set(apply_op(Nms{real(op, "threshold", 1)}, {op.input("x")})); }

void translate_retinanet_detection_output(Site& op) {
  const Values deltas = op.list("deltas"), scores = op.list("scores"), anchors = op.list("anchors");
  require(deltas.size() == scores.size() && deltas.size() == anchors.size(),
          "there are {} levels of boxes, {} of scores and {} of anchors", deltas.size(), scores.size(),
          anchors.size());
  Values inputs{op.input("images")};
  for (size_t i = 0; i < deltas.size(); ++i) inputs.insert(inputs.end(), {deltas[i], scores[i], anchors[i]});
  const RetinaDetections detect{static_cast<float>(op.number("score_threshold")),
                                op.integer("nms_top_k"),
                                op.integer("keep_top_k"),
                                {real(op, "nms_threshold", 0.3), real(op, "nms_eta", 1), 1}};
  const Values results = apply_all(detect, inputs);
  op.set(results[0]);
  op.set_lod(0, {results[1]});
}

void translate_generate_proposals(Site& op) {
  const GenerateProposals generate{
      op.integer("considered"),
      op.integer("kept"),
      real(op, "min_size", 0.1),
      {real(op, "nms_thresh", 0.5), real(op, "eta", 1), border_if_pixel_offset(op)},
      op.variant<bool>()};
  const Value scores = flatten(channels_last(op.input("scores")), 1, 3);
  const Value deltas =
      reshape(channels_last(op.input("deltas")), concat({shape_of(scores), op.graph().ints({4})}, 0));
  const Values results =
      apply_all(generate, {scores, deltas, op.input("images"), reshape(op.input("anchors"), {-1, 4}),
                           reshape(op.input("variances"), {-1, 4})});
  for (int i = 0; i < 2; ++i) {
    op.set(i, results[i]);
    op.set_lod(i, {results[2]});
  }
  op.set(2, counts_of(results[2]));
}

void translate_distribute_fpn_proposals(Site& op) {
  const DistributeProposals distribute{
      op.integer("min_level"), op.integer("max_level"), op.integer("refer_level"),
      static_cast<float>(op.number("refer_scale")), border_if_pixel_offset(op)};
  const Values results = apply_all(distribute, {op.input("boxes"), box_offsets(op, "boxes")});
  Values boxes, counts;
  for (size_t i = 1; i < results.size(); i += 2) {
    boxes.push_back(results[i]);
    counts.push_back(counts_of(results[i + 1]));
  }
  op.set_list(0, boxes);
  for (int level = 0; level < std::ssize(boxes); ++level) op.set_lod(0, {results[2 * level + 2]}, level);
  if (op.output_count(1) > 0) op.set_list(1, counts);
  op.set(2, results[0]);
  op.set_lod(2, {});
}

void translate_collect_fpn_proposals(Site& op) {
  const Values boxes = op.list("boxes"), scores = op.list("scores"), counts = op.list("counts");
  require(scores.size() == boxes.size() && (counts.empty() || counts.size() == boxes.size()),
          "there are {} levels of boxes, {} of scores and {} of counts", boxes.size(), scores.size(),
          counts.size());
  Values images;
  Value offsets;
  for (int level = 0; level < std::ssize(boxes); ++level) {
    offsets = counts.empty() ? row_offsets(op, "scores", level) : offsets_of(counts[level]);
    images.push_back(sequence_of_each_row(offsets));
  }
  // Of equal scores, Paddle takes the last first.
  const auto backwards = [](const Values& levels) { return flip(concat(levels, 0), {0}); };
  const Values results =
      apply_all(CollectProposals{op.integer("kept")},
                {backwards(boxes), flatten(backwards(scores), 0, -1), backwards(images), offsets});
  op.set(0, results[0]);
  op.set_lod(0, {results[1]});
  op.set(1, counts_of(results[1]));
  op.set_lod(1, {});
}

Bins read_bins(const Site& op) {
  return {op.integer("pooled_height", 1), op.integer("pooled_width", 1), real(op, "spatial_scale", 1)};
}

void pool_regions(Site& op, const Op& pool) {
  op.set(channels_first(
      apply_op(pool, {channels_last(op.input("x")), op.input("boxes"), box_offsets(op, "boxes")})));
}

void translate_roi_align(Site& op) {
  pool_regions(op, RoiAlign{read_bins(op), op.integer("sampling_ratio", -1), op.flag("aligned")});
}

void translate_deformable_conv(Site& op) {
  const Value mask = op.has("mask") ? channels_last(op.input("mask")) : Value{};
  op.set(channels_first(deformable_conv(channels_last(op.input("x")), channels_last(op.input("offset")), mask,
                                        op.input("filter"), read_window(op, 2), op.integer("groups", 1),
                                        op.integer("deformable_groups", 1))));
}

}  // namespace

Rules detection_rules() {
  constexpr std::string_view proposals =
      "scores=Scores deltas=BboxDeltas images=ImShape|ImInfo anchors=Anchors variances=Variances ; "
      "considered=pre_nms_topN|pre_nms_top_n kept=post_nms_topN|post_nms_top_n -> RpnRois RpnRoiProbs "
      "RpnRoisNum";
  return {
      {"multiclass_nms multiclass_nms2 multiclass_nms3", "multiclass_nms3",
       "boxes=BBoxes scores=Scores counts=RoisNum -> Out Index NmsRoisNum", translate_multiclass_nms},
      {"matrix_nms", "matrix_nms", "boxes=BBoxes scores=Scores ; gaussian_sigma -> Out Index RoisNum",
       translate_matrix_nms},
      {"nms", "nms", "x=Boxes ; threshold=iou_threshold -> KeepBoxesIdxs", translate_nms},
      {"retinanet_detection_output", "", "deltas=BBoxes scores=Scores anchors=Anchors images=ImInfo",
       translate_retinanet_detection_output},
      {"generate_proposals", "", proposals, translate_generate_proposals, true},
      {"generate_proposals_v2", "generate_proposals", proposals, translate_generate_proposals, false},
      {"distribute_fpn_proposals", "distribute_fpn_proposals",
       "boxes=FpnRois counts=RoisNum -> MultiFpnRois MultiLevelRoIsNum RestoreIndex",
       translate_distribute_fpn_proposals},
      {"collect_fpn_proposals", "collect_fpn_proposals",
       "boxes=MultiLevelRois scores=MultiLevelScores counts=MultiLevelRoIsNum ; "
       "kept=post_nms_topN|post_nms_topn -> FpnRois RoisNum",
       translate_collect_fpn_proposals},
      {"roi_align", "roi_align", "x=X boxes=ROIs counts=RoisNum", translate_roi_align},
      {"roi_pool", "roi_pool", "x=X boxes=ROIs counts=RoisNum",
       [](Site& op) { pool_regions(op, RoiPool{read_bins(op)}); }},
      {"psroi_pool", "psroi_pool", "x=X boxes=ROIs counts=RoisNum ; output_channels",
       [](Site& op) { pool_regions(op, PositionRoiPool{read_bins(op)}); }},
      {"deformable_conv deformable_conv_v1", "deformable_conv",
       "x=Input offset=Offset filter=Filter mask=Mask ; im2col_step -> Output", translate_deformable_conv},
  };
}

}  // namespace sampan::formats
