// Regions in a map of probabilities.
#pragma once

#include <vector>

#include "vision/geometry.h"
#include "vision/image.h"

namespace sampan::vision {

/// A view of one float for each pixel, with no gaps between the rows.
struct Map {
  const float* values;
  Size size;

  const float* row(int y) const { return values + static_cast<int64_t>(y) * size.width; }
};

struct RegionRule {
  /// A region's pixels are above this.
  float threshold = 0;
  /// Whether each such pixel also takes in its neighbours to the right, below, and between those.
  bool dilate = false;
  size_t max_regions = 0;
};

/// For each 8-connected region, the leftmost and the rightmost pixel of each of its rows. Regions come in the
/// order of their first pixels, from the bottom of the map upwards.
std::vector<std::vector<Point>> find_regions(const Map& map, const RegionRule& rule,
                                             ThreadPool* pool = nullptr);

/// The mean over the pixels of a convex `quad`, outline included, that lie on the map; 0 if none do.
double mean_within(const Map& map, const Quad& quad);

}  // namespace sampan::vision
