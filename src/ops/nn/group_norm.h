#pragma once

#include "ops/op.h"

namespace sampan {

/// (x [N, ..., C], scale?, bias?): (x - mean) / sqrt(variance + epsilon) * scale + bias, with a mean and a
/// variance for each group of channels of each image, and a scale and a bias for each channel.
struct GroupNorm {
  static constexpr const char* name = "group_norm";
  /// 0 puts each channel in a group of its own.
  int64_t groups = 0;
  double epsilon = 1e-5;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
  Values gradient(const Backward& b) const;
  Kept keeps(const Backward& b) const;
};

}  // namespace sampan
