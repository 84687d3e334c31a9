// The stages of anchor-based detectors that pick boxes by their data, in float32. `offsets` group rows by
// image; see ops/sequence/offsets.h.
#pragma once

#include "ops/detection/overlap.h"
#include "ops/op.h"

namespace sampan {

/// A region proposal network's last step.
/// (scores [N, M], deltas [N, M, 4], images [N, 2 or 3], anchors [M, 4], variances [M, 4])
///   → boxes [K, 4], scores [K, 1], offsets.
///
/// Moves the best anchors by their deltas, clips them to the image's height and width, drops the small ones
/// and suppresses overlaps. An image with none left gets one box of zeros.
struct GenerateProposals {
  static constexpr const char* name = "generate_proposals";
  /// How many are considered and how many kept, for each image; all if not positive.
  int64_t considered = 0, kept = 0;
  float min_size = 1;
  /// With a threshold that is not positive, there is no suppression and `kept` does not apply.
  Suppression suppression;
  /// `min_size` is in pixels of the picture as it was before scaling by column 2 of `images`.
  bool scaled = false;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
};

/// (boxes [R, 4], offsets) → int32 places [R, 1], then the boxes and offsets of each level of a pyramid.
///
/// A box's level is floor(reference_level + log2(sqrt(area) / reference_size)), within the range. Its place
/// is its row once the levels are joined in order.
struct DistributeProposals {
  static constexpr const char* name = "distribute_proposals";
  static constexpr int64_t max_levels = 64;
  int64_t first_level = 2, last_level = 5, reference_level = 4;
  float reference_size = 224, border = 0;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
};

/// (boxes [R, 4], scores [R], int64 image of each [R], offsets of any one level) → boxes, offsets: the best
/// `kept` of the whole batch, by image and then by score.
struct CollectProposals {
  static constexpr const char* name = "collect_proposals";
  int64_t kept = 0;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
};

/// RetinaNet's last step.
/// (images [N, 3], then for each level: deltas [N, M, 4], scores [N, M, C], anchors [M, 4])
///   → detections [K, 6], offsets.
///
/// A detection is a class counted from 1, a score and a box in the picture as it was before scaling. They
/// come by image, then by score.
struct RetinaDetections {
  static constexpr const char* name = "retina_detections";
  /// The last level's threshold is always 0.
  float score_threshold = 0;
  /// Negative for no limit.
  int64_t per_level = -1, per_image = -1;
  Suppression suppression;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
};

}  // namespace sampan
