// Which arithmetic the CPU uses for the `precision` that was asked for.
#pragma once

#include <sampan/model.h>

namespace sampan {

/// The type of the CPU's products: what `options` ask for, or float32 if its kernels lack that arithmetic.
DType cpu_precision(const Options& options);
/// "fp32", "bf16" or "fp16".
std::string precision_name(DType dtype);
/// What to tell a user who will not get the precision that they asked for. Else empty.
std::string precision_notice(const Options& options);

}  // namespace sampan
