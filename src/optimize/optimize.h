// The work of `sampan opt`: all that can be done to a model ahead of time, whatever CPU is to run it.
#pragma once

#include <filesystem>

#include "optimize/int8.h"

namespace sampan::optimize {

/// What is done beyond the portable passes.
struct Recipe {
  /// See Network::sparse.
  bool sparse = false;
  std::optional<Int8> int8{};
  /// "int8", "int16" or "fp16": how the weights that are still float32 are stored. Empty leaves them so.
  std::string weights{};
  /// For the runs that quantizing takes; see Options::threads.
  int threads = 0;
};

/// What the user is told afterwards.
struct Outcome {
  /// Empty if there is none.
  std::string warning{};
  /// Present if the model was quantized.
  std::optional<Report> report{};
};

/// `network` after the portable passes, as a `.sampan` file holds it.
Network made_portable(Network network);

/// Reads `model` and writes its optimized form, as the extension of `output` says: `.sampan` for one file
/// with the model's settings in it, or `.json` for Paddle's graph file with a `.pdiparams` beside it.
Outcome convert(const std::filesystem::path& model, const std::filesystem::path& output,
                const Recipe& recipe);

}  // namespace sampan::optimize
