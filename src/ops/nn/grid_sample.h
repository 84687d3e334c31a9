#pragma once

#include "ops/op.h"

namespace sampan {

/// (x [N, spatial..., C], grid [N, points..., axes]) with 2 or 3 spatial axes: x read at each point, as
/// [N, points..., C]. A point lists the last axis first, and runs from -1 to 1 across the map.
struct GridSample {
  /// The nearest cell to a point halfway between two is the even one, or the one farther from the first.
  enum Mode : uint8_t { linear, nearest_even, nearest_away };
  /// What lies beyond the map.
  enum Outside : uint8_t { zeros, border, reflection };
  static constexpr const char* name = "grid_sample";
  Mode mode = linear;
  Outside outside = zeros;
  /// -1 and 1 are the centres of the outermost cells, not their outer edges.
  bool align_corners = true;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
  Values gradient(const Backward& b) const;
  Kept keeps(const Backward& b) const;
};

}  // namespace sampan
