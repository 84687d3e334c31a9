// Pooling of float maps [N, spatial..., C] with 1 to 3 spatial axes.
#pragma once

#include "ops/nn/window.h"
#include "ops/op.h"

namespace sampan {

/// Slides a window of `taps` cells along each spatial axis.
struct Pool {
  enum Kind : uint8_t {
    max,             // of the cells inside the map
    average,         // over the cells inside the map: NaN if the window only touches it
    average_padded,  // over the window, cut off `before` cells (not `after`) past the map's end
  };
  static constexpr const char* name = "pool";
  Kind kind = max;
  Ints taps;
  Window window;
  /// Round the number of windows up. A last window is kept even if it starts beyond the map.
  bool ceil = false;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
  Values gradient(const Backward& b) const;
  Kept keeps(const Backward& b) const;
};

/// (gradient) for an average, or (gradient, x, y) for a maximum: the gradient of a Pool's input.
struct PoolGradient {
  static constexpr const char* name = "pool_gradient";
  Pool pool;
  Shape map;

  Types infer(Inputs in) const { return {{in[0].dtype, map}}; }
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
  Values gradient(const Backward& b) const;
  Kept keeps(const Backward& b) const;
};

/// A max pool with a second output: the place of each largest cell among its image's pixels, as int64.
struct MaxPoolPlaces {
  static constexpr const char* name = "max_pool_places";
  Pool pool;
  /// The pool is adaptive, and its `taps` are the output's sizes.
  bool adaptive = false;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
  Values gradient(const Backward& b) const;
};

/// Graham's fractional max pooling to `sizes`, with a second output as for MaxPoolPlaces.
struct FractionalMaxPool {
  static constexpr const char* name = "fractional_max_pool";
  /// Along an axis with 0 taps, each window reaches to the next.
  Ints sizes, taps;
  /// In (0, 1): it decides where the longer steps fall.
  float phase = 0.5f;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
  Values gradient(const Backward& b) const;
};

}  // namespace sampan
