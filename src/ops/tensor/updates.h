// Ways to write at indexed places that take more than one scatter.
#pragma once

#include "ops/op.h"

namespace sampan {

/// x with the rows that a list names replaced: each by its last update, or else by the sum of its updates.
Value replace_rows(Value x, Value index, Value updates, bool last_wins);
/// `put_along`, where `how` is assign, add, mul, multiply, amax, amin or mean. Without `include_self`, x's
/// own element takes no part wherever there is an update.
Value merge_along(Value x, Value index, Value updates, int axis, std::string_view how, bool include_self);

}  // namespace sampan
