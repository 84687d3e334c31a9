// Activations that are written in other ops.
#pragma once

#include "ops/op.h"

namespace sampan {

/// x where it is positive, else alpha * (exp(x / width) - 1).
Value elu(Value x, double alpha, double width = 1);
/// log(1 + exp(beta * x)) / beta, or x itself where beta * x is above the threshold.
Value softplus(Value x, double beta, double threshold);
/// x * tanh(softplus(x)).
Value mish(Value x, double threshold);
/// x / (1 + |x|).
Value softsign(Value x);
/// 0 within `threshold` of 0, and x beyond it. `keeps_edge` says to which side the threshold itself belongs.
Value hard_shrink(Value x, double threshold, bool keeps_edge = true);
/// 0 within `threshold` of 0. Beyond it, x moved that far towards 0.
Value soft_shrink(Value x, double threshold);

}  // namespace sampan
