// Measuring how far a change to a graph moves its outputs.
#pragma once

#include "optimize/samples.h"
#include "optimize/tracer.h"
#include "passes/passes.h"

namespace sampan::optimize {

/// Sums of squares settle after this many samples.
constexpr size_t samples_for_errors = 32;

/// The squares of an error and of what it is an error in, summed.
struct Ratio {
  double error = 0, whole = 0;

  /// The relative error.
  double value() const;
};

using Change = FunctionRef<passes::GraphPointer(const Graph&)>;

struct Checked {
  /// The root mean square of the judged values' relative errors.
  double error = 0;
  size_t samples = 0;
};

/// Runs the samples through the network, and through the graph that `change` makes of it, on the CPU's real
/// kernels.
Checked check(const Network& network, const std::vector<Judged>& judged, Change change,
              const Samples& samples, const Progress& progress, Context& context);

}  // namespace sampan::optimize
