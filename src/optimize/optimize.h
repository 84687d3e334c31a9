// The work of `sampan opt`: all that can be done to a model ahead of time, whatever CPU is to run it.
#pragma once

#include "optimize/recipe.h"
#include "optimize/report.h"

namespace sampan::optimize {

/// What the user is told afterwards.
struct Outcome {
  std::vector<std::string> warnings{};
  /// Present if the recipe has `int8` or `weights`.
  std::optional<Report> report{};
};

/// `network` after the portable passes, as a `.sampan` file holds it.
Network made_portable(Network network);

/// Reads `model` and writes its optimized form, as the extension of `output` says: `.sampan` for one file
/// with the model's settings in it, or `.json` for Paddle's graph file with a `.pdiparams` beside it.
Outcome convert(const std::filesystem::path& model, const std::filesystem::path& output,
                const Recipe& recipe);

}  // namespace sampan::optimize
