#pragma once

#include "graph/graph.h"

namespace sampan::devices {

/// Whether some model could have an op of this type.
bool is_type_of_op(const std::string& name);

/// The ops that the user keeps on the CPU. A name is a type of op, Paddle's or ours, or a tensor that an op
/// makes.
class Pins {
 public:
  explicit Pins(std::vector<std::string> names) : names_(std::move(names)) {}

  bool holds(const Graph& graph, const Node& node) const;
  /// The names that hold no node of the graph or of its inner blocks.
  std::vector<std::string> unmatched(const Graph& graph) const;

 private:
  std::vector<std::string> names_;
};

}  // namespace sampan::devices
