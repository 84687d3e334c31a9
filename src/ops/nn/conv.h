// Convolutions of float32 maps [N, spatial..., C] with 1 to 3 spatial axes.
#pragma once

#include "ops/nn/window.h"
#include "ops/op.h"

namespace sampan {

/// (x, filter [out, in / groups, taps...]).
struct Conv {
  static constexpr const char* name = "conv";
  Window window;
  int64_t groups = 1;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
  double flops(Inputs in, const Types& out) const;
  Values gradient(const Backward& b) const;
  Kept keeps(const Backward& b) const;
};

/// (x, filter [in, out / groups, taps...], sizes?). The padding crops the full result; `same` is resolved for
/// the input's size. `extra` cells, if any, are added at the end of each axis, unless `sizes` gives the
/// result's spatial sizes outright.
struct ConvTranspose {
  static constexpr const char* name = "conv_transpose";
  Window window;
  int64_t groups = 1;
  Ints extra{};

  Types infer(Inputs in) const;
  void run(const Call& call) const;
  double flops(Inputs in, const Types& out) const;
  Values gradient(const Backward& b) const;
  Kept keeps(const Backward& b) const;
};

/// Throws unless the map `x` may have the channels that a filter takes.
void check_channels(const Type& x, int64_t wanted);

/// (x, gradient of a Conv's result): the gradient of its filter, whose sizes are `filter`.
struct FilterGradient {
  static constexpr const char* name = "filter_gradient";
  Conv conv;
  Shape filter;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
};

}  // namespace sampan
