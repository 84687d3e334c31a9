#pragma once

#include "ops/op.h"

namespace sampan {

/// `op.infer`, and the outputs' elements too where the inputs' are known and all of them are few. This is
/// what turns shape arithmetic into numbers, at load and again for each plan.
Types propagate(const Op& op, std::span<const Type* const> inputs);

}  // namespace sampan
