// Formulas that work across the channels of a channels-last map.
#pragma once

#include "ops/op.h"

namespace sampan {

/// x / (k + alpha * the sum of the squares of `size` neighbouring channels) ^ beta.
struct ResponseNorm {
  int64_t size = 5;
  /// A window of even size has its odd channel before the centre, not after it.
  bool leans_back = false;
  double alpha = 1e-4, beta = 0.75, k = 1;
};
Value response_norm(Value x, const ResponseNorm& norm);

/// [N, H, W, C * factor^2] to [N, H * factor, W * factor, C], and back.
Value pixel_shuffle(Value x, int64_t factor);
Value pixel_unshuffle(Value x, int64_t factor);
/// Takes one channel from each group in turn.
Value channel_shuffle(Value x, int64_t groups);

}  // namespace sampan
