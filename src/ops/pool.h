// Pooling of float maps [N, spatial..., C] with 1 to 3 spatial axes.
#pragma once

#include "ops/op.h"
#include "ops/window.h"

namespace sampan {

struct Pool {
  enum Kind : uint8_t {
    max,             // of the cells inside the map
    average,         // over the cells inside the map: NaN if there are none
    average_padded,  // over the cells inside the map or its padding
  };
  static constexpr const char* name = "pool";
  Kind kind = max;
  Ints taps;
  Window window;
  /// Round the number of windows up. A last window is kept even if it starts beyond the map.
  bool ceil = false;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
};

/// Along each axis, cell i of `sizes` covers [floor(i * in / out), ceil((i + 1) * in / out)). A pool over the
/// whole map is a Reduce instead.
struct AdaptivePool {
  static constexpr const char* name = "adaptive_pool";
  bool largest = false;
  Ints sizes;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
};

}  // namespace sampan
