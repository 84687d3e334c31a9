// Giving parts of a model to devices. The steps are: fold scales into filters (fold.h), put each op in a form
// that some device takes (offer.h), choose each op's device (assign.h), and cut out subgraphs (subgraph.h).
#pragma once

#include "devices/pins.h"
#include "devices/subgraph.h"
#include "passes/passes.h"

namespace sampan::devices {

/// A model's graph with the devices' subgraphs cut out of it.
struct Partition {
  /// For the CPU's passes. Each subgraph is one op.
  passes::GraphPointer graph;
  std::vector<std::shared_ptr<const Part>> parts;
  /// All ops but the arithmetic on shapes, in the order in which they run.
  std::vector<PlacedOp> ops;
};

/// Without `may_fall_back`, throws an error that lists the ops that are left to the CPU and not pinned to it.
Partition partition(passes::GraphPointer graph, const Devices& devices, const Pins& pins, bool may_fall_back,
                    Context& context);

}  // namespace sampan::devices
