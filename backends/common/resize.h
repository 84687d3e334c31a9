// The cells that a resize reads, as docs/reference/plug-ins.md defines them.
#pragma once

#include <cmath>

#include "common/graph.h"

namespace sampan::backend {

/// One input of a resized column or line.
struct Tap {
  int32_t place;
  float weight;
};

/// One spatial axis of a resize.
struct Resampling {
  enum Mode : uint8_t { nearest, linear, cubic };
  enum Grid : uint8_t { corners, half_pixel, origin };

  Mode mode;
  Grid grid;
  int64_t in, out;
  float step;

  Resampling(const Node& node, int64_t in_size, int64_t out_size, double axis_step)
      : mode(static_cast<Mode>(node.integer("mode"))),
        grid(static_cast<Grid>(node.integer("grid"))),
        in(in_size),
        out(out_size),
        step(static_cast<float>(axis_step)) {}

  /// How many each output has.
  int taps() const { return mode == nearest ? 1 : mode == linear ? 2 : 4; }

  /// Tap `k` of output `i`.
  Tap tap(int64_t i, int k) const {
    float position = grid == half_pixel ? static_cast<float>(step * (static_cast<double>(i) + 0.5) - 0.5)
                                        : step * static_cast<float>(i);
    if (mode != cubic) position = std::max(position, 0.f);
    const double base = std::floor(position);
    const float rest = position - static_cast<float>(base);
    if (mode == nearest) return {inside(grid == origin ? position : position + 0.5), 1};
    if (mode == linear) return {inside(base + k), k == 0 ? 1 - rest : rest};
    return {inside(base + k - 1), keys_kernel(std::abs(rest - static_cast<float>(k - 1)))};
  }

 private:
  int32_t inside(double place) const {
    return static_cast<int32_t>(std::clamp(place, 0.0, static_cast<double>(in - 1)));
  }

  static float keys_kernel(float d) {
    constexpr float a = -0.75f;
    if (d <= 1) return ((a + 2) * d - (a + 3)) * d * d + 1;
    return d < 2 ? ((a * d - 5 * a) * d + 8 * a) * d - 4 * a : 0;
  }
};

}  // namespace sampan::backend
