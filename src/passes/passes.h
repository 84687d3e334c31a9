// Each pass builds a new graph, and leaves out what no result needs.
#pragma once

#include "graph/graph.h"

namespace sampan::passes {

using GraphPointer = std::shared_ptr<Graph>;

/// Folds constants, and replaces the ways in which models spell out an op by the op.
GraphPointer simplify(const Graph& graph, Context& context);
/// Moves transposes towards the outputs until they meet and cancel.
GraphPointer sink_transposes(const Graph& graph, Context& context);
/// Merges convolutions and resizes with their neighbours, where that saves work.
GraphPointer merge(const Graph& graph, Context& context);
/// Packs constant weights and fuses ops into layers. It lets go of `graph`'s weights as it packs them.
GraphPointer lower(Graph& graph, Context& context);

/// Orders layers so that large maps are read soon after they are made, which lets a plan chain them.
GraphPointer schedule(const Graph& graph);

/// All of them in turn. Without `optimize`, it only expands the ops that have no kernel. Either way the
/// result's constants are dense and in the context's memory.
GraphPointer prepare_for_cpu(GraphPointer graph, Context& context, bool optimize);

}  // namespace sampan::passes
