#pragma once

#include "ops/op.h"

namespace sampan {

/// (x, amounts), with a before and an after for each axis from the first. A negative amount crops. It
/// takes every dtype.
struct Pad {
  enum Mode : uint8_t { constant, reflect, replicate, circular };
  static constexpr const char* name = "pad";
  Mode mode = constant;
  double value = 0;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
  Values gradient(const Backward& b) const;
};

}  // namespace sampan
