// What `sampan opt` is asked to do to a model beyond the portable passes.
#pragma once

#include <filesystem>
#include <optional>

#include "optimize/samples.h"

namespace sampan::optimize {

struct Recipe {
  /// Compute in int8. Without samples, only matrix products do, on rows that are quantized at run time.
  bool int8 = false;
  /// With `int8`: the relative error in the outputs to stay within, however many layers must stay float for
  /// it. With none, only those do that cause much error for the time that they would save.
  std::optional<double> tolerance{};
  /// "int8", "int16" or "fp16": how the weights that are still float32 are stored. Empty leaves them so.
  std::string weights{};
  /// See Network::sparse.
  bool sparse = false;
  /// Typical inputs, on which `int8` is calibrated and the result is checked. With none, some are made up.
  std::optional<Samples> samples{};
  /// A file to store in place of the model's own settings, unless this is empty.
  std::filesystem::path settings{};
  /// For the runs on samples; see Options::threads.
  int threads = 0;
  Progress progress{};

  /// The dtype that `weights` names. Throws InputError for an unknown name.
  std::optional<DType> weights_dtype() const;
};

}  // namespace sampan::optimize
