// Non-maximum suppression, in float32. A limit that is negative is none.
#pragma once

#include "ops/detection/overlap.h"
#include "ops/op.h"

namespace sampan {

/// Which scores are considered, and how many detections an image may have.
struct Shortlist {
  float score_threshold = 0;
  /// A class that is never detected.
  int64_t background = -1;
  /// Only this many of a class's best boxes are considered.
  int64_t per_class = -1;
  int64_t per_image = -1;
};

/// (boxes [N, M, S], scores [N, C, M]), or with a box for each class
/// (boxes [R, C, S], scores [C, R], offsets of each image's rows)
///   → detections [K, 2 + S], int32 places [K, 1], int32 counts [N].
///
/// S is 4, or 8, 16, 24 or 32 for polygons. A detection is a class, a score and a box; its place counts
/// through the first two axes of `boxes`. They come by image, then by class, then by score in the first form
/// and by place in the second.
struct MulticlassNms {
  static constexpr const char* name = "multiclass_nms";
  Shortlist shortlist;
  Suppression suppression;
  /// If nothing is detected, give [[-1]] as the first image's one detection.
  bool placeholder = false;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
};

/// The first form of MulticlassNms, but overlap with a better box lowers a score in place of ruling it out
/// (Wang et al., SOLOv2). Detections come by image, then by their new score.
struct MatrixNms {
  static constexpr const char* name = "matrix_nms";
  Shortlist shortlist;
  float border = 0;
  /// What a lowered score must exceed.
  float final_threshold = 0;
  /// Scores fall with exp(-gaussian · overlap²) if this is given, else with 1 - overlap.
  std::optional<float> gaussian{};

  Types infer(Inputs in) const;
  void run(const Call& call) const;
};

/// (boxes [M, 4], best first) → the int64 places of those that no kept one overlaps by over `threshold`.
struct Nms {
  static constexpr const char* name = "nms";
  float threshold = 1;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
};

}  // namespace sampan
