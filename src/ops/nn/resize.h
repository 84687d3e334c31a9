#pragma once

#include "ops/op.h"

namespace sampan {

/// Where one output cell reads along an axis: low * (1 - weight) + high * weight.
struct Sample {
  int32_t low = 0, high = 0;
  float weight = 0;
};

/// (x [N, spatial..., C], sizes?, scales?) with 1 to 3 spatial axes. The result's spatial sizes are `sizes`,
/// or else trunc(size * scale), computed in the dtype of `scales`. Both have one element for each axis.
struct Resize {
  enum Mode : uint8_t { nearest, linear, cubic };
  /// With a step r between outputs, cell i reads at:
  enum Grid : uint8_t {
    corners,     // r * i, where r = (in - 1) / (out - 1)
    half_pixel,  // r * (i + 0.5) - 0.5, where r = 1 / scale if `scales` is present, else in / out
    origin,      // r * i, with r as for `half_pixel`
  };
  static constexpr const char* name = "resize";
  Mode mode = nearest;
  Grid grid = origin;
  /// For an axis that ends with one cell, r is 0, unless this is set and the grid is not `corners`.
  bool steps_for_one = false;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
  Values gradient(const Backward& b) const;
  Kept keeps(const Backward& b) const;

  /// The step r between outputs, along an axis. `scale` is 0 if `scales` is absent.
  float step(int64_t in, int64_t out, double scale) const;
  /// For `nearest` (whose weights are 0) and `linear`.
  std::vector<Sample> samples(int64_t in, int64_t out, double scale) const;
};

/// A linear or cubic Resize whose filter widens as the map shrinks, as Pillow's does.
struct SmoothResize {
  static constexpr const char* name = "smooth_resize";
  Resize resize;

  Types infer(Inputs in) const { return resize.infer(in); }
  void run(const Call& call) const;
  Values gradient(const Backward& b) const;
  Kept keeps(const Backward& b) const;
};

}  // namespace sampan
