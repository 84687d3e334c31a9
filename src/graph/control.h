// Ops that hold blocks. The runtime runs them itself.
#pragma once

#include "graph/graph.h"

namespace sampan {

/// (condition, the parameters of `then_block`..., those of `else_block`...). The condition is one boolean.
/// Both blocks give results of the same dtypes and ranks.
struct If {
  static constexpr const char* name = "if";
  std::shared_ptr<Graph> then_block, else_block;

  Types infer(Inputs in) const;
};

/// (condition, carried..., captured...). The body takes the carried and the captured values, and gives the
/// next condition and the next carried values, which are the op's outputs in the end. They keep their dtypes
/// and ranks; a size that changes between rounds must be dynamic in the body's parameter.
struct While {
  static constexpr const char* name = "while";
  std::shared_ptr<Graph> body;

  Types infer(Inputs in) const;
};

/// The blocks that `op` holds: none, unless it is one of the above.
std::vector<std::shared_ptr<Graph>> blocks_of(const Op& op);

}  // namespace sampan
