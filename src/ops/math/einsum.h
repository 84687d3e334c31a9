#pragma once

#include "ops/op.h"

namespace sampan {

/// numpy.einsum, as transposes, sums and matrix products taken from left to right.
Value einsum(std::string_view equation, const Values& operands);

}  // namespace sampan
