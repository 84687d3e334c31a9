#pragma once

#include "graph/graph.h"

namespace sampan {

/// One of a network's inputs or outputs, as the file declares it.
struct Port {
  std::string name;
  DType dtype = DType::f32;
  Shape shape{};
  /// For an input of an old sequence model, how many levels of offsets come with it.
  int lod_levels = 0;
  /// For an output, the axes of the graph's result that are dropped in each run where their size is 1. This
  /// is the only way in which a rank can depend on sizes.
  Ints loose_axes{};
};

/// A whole model. The graph's parameters are the inputs in order, each followed by one int64 vector for each
/// level of its offsets (empty if the caller gave none); its results are the outputs.
///
/// Paddle lets a caller ignore the sizes that a file declares, and people do. So a parameter has the declared
/// rank, but sizes that are all dynamic.
struct Network {
  std::shared_ptr<Graph> graph;
  std::vector<Port> inputs, outputs;
  /// The graph file's name, which errors begin with.
  std::string source;
  /// Such as "PIR version 3".
  std::string format;
  /// The constants that a file stores as weights, under the names that the graph has for them.
  std::vector<int> weights{};
  /// The graph has been through the portable passes, as that of a `.sampan` file has.
  bool portable = false;
  /// The CPU may choose sparse kernels for the layers that they make faster.
  bool sparse = false;
};

}  // namespace sampan
