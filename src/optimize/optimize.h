// The work of `sampan opt`: all that can be done to a model ahead of time, whatever CPU is to run it.
#pragma once

#include <filesystem>

#include "graph/network.h"

namespace sampan::optimize {

/// What is done beyond the portable passes.
struct Recipe {
  /// See Network::sparse.
  bool sparse = false;
};

/// What the user is told afterwards.
struct Outcome {
  /// Empty if there is none.
  std::string warning{};
};

/// The portable form of `network`, changed as `recipe` asks.
Network optimized(Network network, const Recipe& recipe);

/// Reads `model` and writes its optimized form, as the extension of `output` says: `.sampan` for one file
/// with the model's settings in it, or `.json` for Paddle's graph file with a `.pdiparams` beside it.
Outcome convert(const std::filesystem::path& model, const std::filesystem::path& output,
                const Recipe& recipe);

}  // namespace sampan::optimize
