#pragma once

#include "graph/graph.h"

namespace sampan::devices {

/// The ops that the user keeps on the CPU.
class Pins {
 public:
  /// Refuses a name that is neither a type of op nor found in `as_read`, since that is likely a slip.
  Pins(std::vector<std::string> names, const Graph& as_read);

  bool holds(const Graph& graph, const Node& node) const;

 private:
  std::vector<std::string> names_;
};

}  // namespace sampan::devices
