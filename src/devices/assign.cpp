#include "devices/assign.h"

#include <algorithm>

#include "devices/listing.h"
#include "devices/offer.h"
#include "ops/tensor/assemble.h"

namespace sampan::devices {
namespace {

using Seat = Assignment::Seat;

/// A subgraph pays for the trip to its device if its nodes are worth this much together.
constexpr int worthwhile = 8;

/// A layer is worth the trip alone, and a view nothing.
int worth_of(const Node& node) {
  constexpr std::string_view heavy[] = {"conv", "conv_transpose", "matmul",       "attention",
                                        "pool", "resize_arg_max", "response_norm"};
  if (node.op.can_view()) return 0;
  return std::ranges::count(heavy, node.op.name()) > 0 ? worthwhile : 1;
}

void add_reason(Seat& seat, const std::string& reason) {
  (seat.reason += seat.reason.empty() ? "" : "; ") += reason;
}

void find_candidates(Graph& graph, const Node& node, const std::vector<bool>& derived, const Devices& devices,
                     Seat& seat) {
  const Description described = describe(graph, node);
  if (described.op.empty()) return add_reason(seat, "plug-ins have no such op");
  for (size_t i = described.inputs; i < node.inputs.size(); ++i) {
    if (node.inputs[i] >= 0 && !derived[node.inputs[i]])
      return add_reason(seat, "its sizes or bounds depend on data");
  }
  for (int d = 0; d < std::ssize(devices); ++d) {
    const Device::Objection why = ask(*devices[d], graph, node);
    if (!why) seat.candidates.push_back(d);
    if (why && seat.candidates.empty()) add_reason(seat, text("{}: {}", devices[d]->name(), *why));
  }
}

/// Each node takes the first stage of its device that is no earlier than those of its inputs.
void find_stages(const Graph& graph, Assignment& assignment) {
  for (size_t n = 0; n < graph.nodes().size(); ++n) {
    Seat& seat = assignment.seats[n];
    seat.stage = 0;
    for (const int id : graph.nodes()[n].inputs) {
      if (graph.producer(id) >= 0)
        seat.stage = std::max(seat.stage, assignment.seats[graph.producer(id)].stage);
    }
    const int device = seat.candidates.empty() ? -1 : seat.candidates[0];
    while (!seat.is_shared && assignment.device_of(seat.stage) != device) ++seat.stage;
  }
}

/// Passes the subgraphs that do not pay on to their nodes' next choices. Only one device's go at a time,
/// because that may make the next device's larger. Returns whether any went.
bool drop_small_subgraphs(const Graph& graph, const Devices& devices, bool may_fall_back,
                          Assignment& assignment) {
  struct Tally {
    int worth = 0;
    bool has_other_device = true;
  };
  std::map<int, Tally> stages;
  for (size_t n = 0; n < graph.nodes().size(); ++n) {
    const Seat& seat = assignment.seats[n];
    if (seat.is_shared) continue;
    Tally& tally = stages[seat.stage];
    if (!seat.candidates.empty()) tally.worth += worth_of(graph.nodes()[n]);
    tally.has_other_device &= seat.candidates.size() > 1;
  }
  // If one stage is the whole model, the user asked for exactly that trip.
  if (stages.size() == 1) return false;
  for (int device = 0; device < assignment.device_count; ++device) {
    bool has_dropped = false;
    for (Seat& seat : assignment.seats) {
      if (seat.is_shared || assignment.device_of(seat.stage) != device) continue;
      const Tally& tally = stages[seat.stage];
      if (tally.worth >= worthwhile || !(may_fall_back || tally.has_other_device)) continue;
      seat.candidates.erase(seat.candidates.begin());
      add_reason(seat, text("{}: its subgraph would be too small to pay", devices[device]->name()));
      has_dropped = true;
    }
    if (has_dropped) return true;
  }
  return false;
}

}  // namespace

Assignment::Assignment(Graph& graph, const Devices& devices, const Pins& pins, bool may_fall_back,
                       const std::string& barrier)
    : device_count(static_cast<int>(devices.size())), derived(derived_values(graph)) {
  for (const Node& node : graph.nodes()) {
    Seat& seat = seats.emplace_back();
    seat.is_shared = derived[node.outputs[0]] || is_weight_dequantize(graph, node);
    seat.is_repeated = seat.is_shared && (!node.op.as<ShapeOf>() || derived[node.inputs[0]]);
    if (seat.is_shared) continue;
    seat.is_pinned = pins.holds(graph, node);
    seat.reason = seat.is_pinned ? "it is pinned to the CPU" : barrier;
    if (seat.reason.empty()) find_candidates(graph, node, derived, devices, seat);
  }
  do {
    find_stages(graph, *this);
  } while (drop_small_subgraphs(graph, devices, may_fall_back, *this));
}

}  // namespace sampan::devices
