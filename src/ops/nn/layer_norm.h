#pragma once

#include "ops/op.h"

namespace sampan {

/// (x, scale?, bias?): (x - mean) / sqrt(variance + epsilon) * scale + bias along the last axis. Only
/// the expansion takes other floats than float32.
struct LayerNorm {
  static constexpr const char* name = "layer_norm";
  float epsilon = 1e-5f;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
  Values expand(const Values& in) const;
  Values gradient(const Backward& b) const;
  Kept keeps(const Backward& b) const;
};

/// Over `first_axis` and all later ones. `scale` and `bias` are flat, and may be absent.
Value layer_norm(Value x, Value scale, Value bias, int first_axis, float epsilon);

}  // namespace sampan
