#pragma once

#include "graph/graph.h"
#include "ops/fused/band.h"

namespace sampan {

/// How to run one block on inputs of particular shapes. Making it is integer work: no weight is touched.
struct Plan {
  /// Where a value lives.
  struct Place {
    enum Kind : uint8_t {
      given,  // a parameter or a constant
      known,  // worked out from the shapes: `tensor` holds it
      arena,  // at `offset` bytes into the run's arena
      heap,   // in memory of its own, because it leaves the block
      view,   // `offset` elements into the value `base`
      ring,   // only ever a few rows of it, inside a band
      late,   // its size depends on data
    };
    Kind kind = given;
    int base = -1;
    int64_t offset = 0;
    /// With no data, unless it is known.
    Tensor tensor{};
  };

  struct Step {
    enum Kind : uint8_t {
      run,    // the node's kernel, or its blocks
      alias,  // a view that needs no work
      copy,   // a view that has to be made dense; `view` is its place in its input
      band,   // several layers, of which `node` is the last
      late,   // the node is planned when its turn comes
    };
    Kind kind = run;
    int node = -1;
    Place view{};
    int band_index = -1;
    /// For a band, all its nodes.
    std::vector<int> nodes{};
    /// The values with memory of their own that nothing reads after this step.
    std::vector<int> releases{};
    double flops = 0;
  };

  std::vector<Shape> input_shapes;
  int threads = 1;
  std::vector<Place> places;
  std::vector<Step> steps;
  std::vector<fused::Band> bands;
  int64_t arena_bytes = 0;
};

/// Whether `op` can read a tensor with gaps. A reshape would have to copy one, so it cannot.
bool reads_strides(const Op& op);

Plan make_plan(const Graph& graph, std::vector<Shape> input_shapes, int threads);

}  // namespace sampan
