#pragma once

#include "ops/sequence/recurrent.h"

namespace sampan {

/// The layer's results, step by step in ops that have gradients. It must be one direction of one layer of
/// Paddle's `rnn`, on a known number of steps.
Values unroll(const Recurrent& layer, const Values& in);

}  // namespace sampan
