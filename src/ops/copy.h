#pragma once

#include "ops/call.h"

namespace sampan {

/// `copy_elements` into a dense tensor, on the context's threads, and with vectors where it is a change of
/// layout.
void copy_in_parallel(const Context& context, const Tensor& from, const Tensor& to);

}  // namespace sampan
