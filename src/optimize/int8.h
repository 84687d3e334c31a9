#pragma once

#include <optional>

#include "optimize/report.h"
#include "optimize/samples.h"

namespace sampan::optimize {

struct Int8 {
  /// With none, the rows that go into matrices are quantized at run time, and convolutions stay float.
  std::optional<Samples> samples{};
  /// The relative error in the outputs to stay within, however many layers must stay float for it. With none,
  /// only those do that cause much error for the time that they would save.
  std::optional<double> tolerance{};
  Progress progress{};
};

/// Quantizes a portable float network.
Report quantize(Network& network, const Int8& int8, Context& context);

}  // namespace sampan::optimize
