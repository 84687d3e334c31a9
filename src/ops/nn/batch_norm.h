#pragma once

#include "ops/op.h"

namespace sampan {

/// (x [..., C], scale, bias): x normalized by the batch's own mean and biased variance for each channel, then
/// scaled and shifted; and that mean and variance, through which no gradient flows. Only the expansion takes
/// float64.
struct BatchNorm {
  static constexpr const char* name = "batch_norm";
  double epsilon = 1e-5;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
  Values expand(const Values& in) const;
  Values gradient(const Backward& b) const;
  Kept keeps(const Backward& b) const;
};

/// (gradient, x, scale, mean, variance): the gradients of x, the scale and the bias.
struct BatchNormGradient {
  static constexpr const char* name = "batch_norm_gradient";
  double epsilon;

  Types infer(Inputs in) const {
    return {{in[1].dtype, in[1].shape}, {in[2].dtype, in[2].shape}, {in[2].dtype, in[2].shape}};
  }
  void run(const Call& call) const;
};

}  // namespace sampan
