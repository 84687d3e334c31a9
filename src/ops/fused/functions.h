// The elementwise ops that have vector kernels for float32.
#pragma once

#include "ops/fused/layer.h"
#include "ops/math/elementwise.h"

namespace sampan::fused {

std::optional<Step> unary_step(const Unary& f);
/// As a function of its left or its right input, with the other as the operand.
std::optional<kernels::Function> binary_function(Binary::Kind kind, bool is_left);

}  // namespace sampan::fused
