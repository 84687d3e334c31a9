#pragma once

#include "ops/sequence/recurrent.h"

namespace sampan {

/// Whether it is one direction of one layer of Paddle's `rnn`: padded, with first states and the usual gates.
bool is_rnn_op(const Recurrent& layer, const Values& in);
/// Such a layer's results, step by step in ops that have gradients. The number of steps must be known.
Values unroll(const Recurrent& layer, const Values& in);

}  // namespace sampan
