// Arithmetic on boxes, in other ops. The last axis holds x1, y1, x2, y2; `border` is as in overlap.h.
#pragma once

#include "ops/op.h"

namespace sampan {

/// x, y, x, y of each cell of a grid, as int64 [H, W, 1, 4], for sizes that are int64 [1].
Value cell_corners(Value height, Value width);

/// The deltas that take `priors` to `boxes`: the centre's move in units of the prior's size, and the
/// logarithm of the growth. The two broadcast.
Value encode_boxes(Value priors, Value boxes, double border);
/// The reverse.
Value decode_boxes(Value priors, Value deltas, double border);

}  // namespace sampan
