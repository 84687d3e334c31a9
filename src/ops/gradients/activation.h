#pragma once

#include "ops/math/elementwise.h"

namespace sampan {

/// (gradient, v), float32 of one shape: the gradient times the derivative of a common activation, in one
/// pass. For relu, sigmoid and tanh, v is the activation's result; else its argument.
struct ActivationGradient {
  static constexpr const char* name = "activation_gradient";
  Unary of;

  static bool takes(Unary::Kind kind);
  Types infer(Inputs in) const;
  void run(const Call& call) const;
};

}  // namespace sampan
