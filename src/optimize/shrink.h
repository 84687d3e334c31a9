// `sampan opt --weights`: a smaller file with the same arithmetic.
#pragma once

#include "optimize/recipe.h"
#include "optimize/report.h"
#include "passes/passes.h"

namespace sampan::optimize {

/// Stores the float32 filters, matrices and tables of a portable graph as `dtype`: i8, i16 or f16. Integers
/// get a step for each output channel, or for each row of a table. The arithmetic stays float32.
passes::GraphPointer with_narrow_weights(const Graph& graph, DType dtype, Context& context);

/// The same for a network. The report tells how far that moves its outputs on the recipe's samples.
Report shrink(Network& network, DType dtype, const Recipe& recipe, Context& context);

}  // namespace sampan::optimize
