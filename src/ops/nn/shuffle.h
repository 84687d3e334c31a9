// Ways to trade a channels-last map's channels for pixels, or to reorder them.
#pragma once

#include "ops/op.h"

namespace sampan {

/// [N, H, W, C * factor^2] to [N, H * factor, W * factor, C], and back.
Value pixel_shuffle(Value x, int64_t factor);
Value pixel_unshuffle(Value x, int64_t factor);
/// Takes one channel from each group in turn.
Value channel_shuffle(Value x, int64_t groups);

}  // namespace sampan
