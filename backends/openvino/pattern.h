// A pattern is a graph in which the sizes and attributes that have been seen to vary are unknown.
#pragma once

#include "common/graph.h"

namespace sampan::openvino {

/// Forgets whatever `graph`, which has the same nodes, has otherwise. Returns whether there was any such
/// thing.
bool widen(backend::Graph& pattern, const backend::Graph& graph);

/// All the sizes and attributes, for a key.
std::string numbers_of(const backend::Graph& pattern);

}  // namespace sampan::openvino
