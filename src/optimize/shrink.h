#pragma once

#include "passes/passes.h"

namespace sampan::optimize {

/// Stores the float32 filters, matrices and tables of a portable graph as `dtype`: i8, i16 or f16. Integers
/// get a step for each output channel, or for each row of a table. The arithmetic stays float32.
passes::GraphPointer with_narrow_weights(const Graph& graph, DType dtype, Context& context);

}  // namespace sampan::optimize
