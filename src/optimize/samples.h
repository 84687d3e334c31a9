// The inputs that a model is tried on while it is quantized.
#pragma once

#include <sampan/model.h>

#include "graph/network.h"

namespace sampan::optimize {

/// A model's inputs for one run. For a model with one input, a lone array's name does not matter.
using Sample = std::vector<Input>;

/// Samples that are read when their turn comes, several times over, so that they are never all in memory.
struct Samples {
  /// What errors call each source, such as a file's path.
  std::vector<std::string> names;
  /// Its own errors name the source.
  std::function<std::vector<Sample>(size_t source)> read;
};

/// Told how many of a stage's sources are done, first with none. It may throw to stop the work.
using Progress = std::function<void(std::string_view stage, size_t done, size_t total)>;

/// Calls `use` for about `most` samples, spread evenly, or for all if there are fewer. Batches are split, and
/// each item has the names, ranks and dtypes that `ports` ask for. Returns their number.
size_t for_each_sample(const Samples& samples, const std::vector<Port>& ports, size_t most,
                       const Progress& progress, std::string_view stage,
                       FunctionRef<void(const Sample&)> use);

/// Whether the sample's largest inputs each hold one number throughout, or are pictures of one colour. The
/// inputs must be dense.
bool is_blank(const Sample& sample);

/// The values of `length` to try in turn: a small model may have no place for 64 tokens.
constexpr int64_t made_up_lengths[] = {64, 8};

/// Random tokens for inputs that index a table, and noise or ones for the rest. A size that the model leaves
/// open is `length`.
Samples made_up_samples(const Network& network, int64_t length);

}  // namespace sampan::optimize
