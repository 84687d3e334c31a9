// How much boxes overlap, and greedy suppression by that. A box is x1, y1, x2, y2. Its `border` is 1 where
// coordinates count whole pixels, so that x2 is still inside, and 0 otherwise.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace sampan {

/// 0 for a box that is inside out.
inline float box_area(const float* box, float border) {
  if (box[2] < box[0] || box[3] < box[1]) return 0;
  return (box[2] - box[0] + border) * (box[3] - box[1] + border);
}

/// Intersection over union.
inline float box_overlap(const float* a, const float* b, float border) {
  if (b[0] > a[2] || b[2] < a[0] || b[1] > a[3] || b[3] < a[1]) return 0;
  const float shared = (std::min(a[2], b[2]) - std::max(a[0], b[0]) + border) *
                       (std::min(a[3], b[3]) - std::max(a[1], b[1]) + border);
  return shared / (box_area(a, border) + box_area(b, border) - shared);
}

/// The same for two polygons, each of `corners` x, y pairs, whose edges do not cross one another.
float polygon_overlap(const float* a, const float* b, int64_t corners);

/// When one box rules out a worse one.
struct Suppression {
  /// The most overlap that is allowed.
  float threshold = 0.3f;
  /// If below 1, multiplies the threshold after each kept box, while that exceeds 0.5.
  float decay = 1;
  float border = 0;
};

/// The boxes of one class that have been kept so far.
class KeptBoxes {
 public:
  /// With more than 4 `coordinates`, the boxes are polygons.
  explicit KeptBoxes(const Suppression& rule, int64_t coordinates = 4)
      : rule_(rule), coordinates_(coordinates) {}

  /// Keeps `box` unless it overlaps a kept one too much. Offer the best first.
  bool offer(const float* box);

 private:
  Suppression rule_;
  int64_t coordinates_;
  std::vector<float> boxes_;
};

}  // namespace sampan
