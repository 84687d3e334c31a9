// LSTMs, GRUs and simple recurrent layers in int8. Their states are quantized at run time.
#pragma once

#include "passes/passes.h"

namespace sampan::optimize {

/// The nodes that have a constant float32 matrix for their state, outside inner blocks.
std::vector<int> find_recurrences(const Graph& graph);

passes::GraphPointer with_int8_recurrences(const Graph& graph);

}  // namespace sampan::optimize
