#pragma once

#include "ops/op.h"

namespace sampan {

/// exp(x) / sum(exp(x)) along the last axis. Only the expansion takes other floats than float32.
struct Softmax {
  static constexpr const char* name = "softmax";

  Types infer(Inputs in) const;
  void run(const Call& call) const;
  Values expand(const Values& in) const;
  Values gradient(const Backward& b) const;
  Kept keeps(const Backward& b) const;
};

/// Along any axis, for float32 and float64.
Value softmax(Value x, int axis);

}  // namespace sampan
