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

}  // namespace sampan
