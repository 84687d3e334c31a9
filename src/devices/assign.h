#pragma once

#include "devices/device.h"
#include "devices/pins.h"

namespace sampan::devices {

/// Where each node of a block runs. Nodes run in stages: stage 0 is the CPU's, the next ones are the devices'
/// in order, and so on round and round. No node reads from a later stage, and a device's nodes of one stage
/// form a subgraph, so subgraphs cannot make a cycle.
struct Assignment {
  /// One node's place.
  struct Seat {
    /// The node only does arithmetic on shapes or dequantizes a weight, so it is offered to no device.
    bool is_shared = false;
    /// It is copied into each stage that needs it. That holds for all shared nodes but the one that takes a
    /// tensor's shape, which stays with whatever makes the tensor.
    bool is_repeated = false;
    bool is_pinned = false;
    /// The devices that take it and have not been ruled out, the best first.
    std::vector<int> candidates{};
    /// Why it is not on a better device.
    std::string reason{};
    int stage = 0;
  };

  /// With a `barrier`, that is the reason why all nodes stay on the CPU. Without `may_fall_back`, a subgraph
  /// is kept however small it is.
  Assignment(Graph& graph, const Devices& devices, const Pins& pins, bool may_fall_back,
             const std::string& barrier);

  /// The index of a stage's device, or -1 for the CPU.
  int device_of(int stage) const { return stage % (device_count + 1) - 1; }

  int device_count;
  /// By value; see `derived_values`.
  std::vector<bool> derived;
  /// By node.
  std::vector<Seat> seats;
};

}  // namespace sampan::devices
