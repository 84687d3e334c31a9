// A model's inputs, from the command line.
#pragma once

#include "cli/command.h"

namespace sampan::cli {

/// Each item is NAME=VALUE, or VALUE alone if the model has one input.
struct Feed {
  std::vector<std::string> files, offsets, shapes;
  /// Whether an input with no file is made up, or else is an error.
  bool random = false;
};

/// Adds --input and --lod, and --shape if inputs may be random.
void add_feed_flags(Command& command, Feed& feed);

/// The inputs, in the model's order. Random ones are the same every time.
std::vector<Input> make_inputs(const Feed& feed, const Model& model);

/// Sizes as people write them: 1,3,224,224 or 1x3x224x224, with or without brackets and spaces.
Shape parse_shape(std::string_view typed);

}  // namespace sampan::cli
