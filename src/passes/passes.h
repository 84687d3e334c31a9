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
/// Computes before a loop what is the same in all its rounds.
GraphPointer hoist(const Graph& graph, Context& context);
/// Those four in turn. The result suits any device: nothing in it was chosen for one CPU.
GraphPointer portable(GraphPointer graph, Context& context);

/// What the CPU may do to a portable graph's arithmetic.
struct Liberties {
  /// Of products. It counts only if the kernels have that arithmetic.
  DType precision = DType::f32;
  /// Sparse kernels may take the layers that they make faster.
  bool sparse = false;
};

/// Keeps quantized maps as bytes, and finds the products that integer kernels can take.
GraphPointer to_integers(GraphPointer graph, Context& context, const Liberties& liberties);
/// Packs constant weights and fuses ops into layers. It lets go of `graph`'s weights as it packs them.
GraphPointer lower(Graph& graph, Context& context, const Liberties& liberties);
/// Orders layers so that large maps are read soon after they are made, which lets a plan chain them.
GraphPointer schedule(const Graph& graph);
/// From a portable graph to the one that runs, whose constants are dense and in the context's memory.
GraphPointer for_cpu(GraphPointer graph, Context& context, const Liberties& liberties = {});

/// In place of all the above: it only expands the ops that have no kernel, and takes over the constants.
GraphPointer as_it_is(const Graph& graph, Context& context);

}  // namespace sampan::passes
