// Each pass builds a new graph, and leaves out what no result needs.
#pragma once

#include "graph/graph.h"

namespace sampan::passes {

using GraphPointer = std::shared_ptr<Graph>;

/// Folds constants, and replaces the ways in which models spell out an op by the op.
GraphPointer simplify(const Graph& graph, Context& context);
/// Moves transposes towards the outputs until they meet and cancel, and then merges what that brings
/// together.
GraphPointer sink_transposes(const Graph& graph, Context& context);
/// Packs constant weights and fuses ops into layers. It lets go of `graph`'s weights as it packs them.
GraphPointer lower(Graph& graph, Context& context);

/// All of them in turn. Without `optimize`, it only expands the ops that have no kernel.
GraphPointer prepare_for_cpu(GraphPointer graph, Context& context, bool optimize);

}  // namespace sampan::passes
