#include "devices/partition.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "devices/assign.h"
#include "devices/fold.h"
#include "devices/offer.h"
#include "graph/control.h"
#include "passes/rewrite.h"

namespace sampan::devices {
namespace {

using passes::GraphPointer;

/// Copies one stage of a block into a graph of its own.
class Cut {
 public:
  Cut(const Graph& graph, const Assignment& assignment, int stage)
      : graph_(graph), assignment_(assignment), stage_(stage), inner_(graph.value_count()) {
    const int count = static_cast<int>(graph.nodes().size());
    // Which values are read outside the stage, and which nodes the body has.
    std::vector<bool> leaves(graph.value_count()), needed(count);
    for (const int id : graph.results()) leaves[id] = true;
    for (int n = count; n-- > 0;) {
      needed[n] = needed[n] || is_member(n);
      for (const int id : graph.nodes()[n].inputs) {
        const int maker = graph.producer(id);
        if (maker < 0) continue;
        if (!is_member(n)) leaves[id] = true;
        if (needed[n] && is_repeated(maker)) needed[maker] = true;
      }
    }
    for (int n = 0; n < count; ++n) {
      if (!needed[n]) continue;
      const Node& node = graph.nodes()[n];
      Values operands;
      for (const int id : node.inputs) operands.push_back(inner(id));
      body->set_origin(node.origin);
      const Values results = body->apply(node.op, operands);
      for (size_t i = 0; i < results.size(); ++i) {
        inner_[node.outputs[i]] = results[i];
        if (!is_member(n) || !leaves[node.outputs[i]]) continue;
        body->add_result(results[i]);
        outputs.push_back(node.outputs[i]);
      }
    }
  }

  std::shared_ptr<Graph> body = std::make_shared<Graph>();
  /// The block's values that are the body's parameters and its results.
  std::vector<int> inputs, outputs;
  /// The body's parameters that are shapes.
  std::vector<int> derived;

 private:
  bool is_repeated(int n) const { return assignment_.seats[n].is_repeated; }
  bool is_member(int n) const { return assignment_.seats[n].stage == stage_ && !is_repeated(n); }

  Value inner(int id) {
    if (id < 0 || inner_[id]) return id < 0 ? Value{} : inner_[id];
    if (graph_.is_constant(id)) return inner_[id] = body->constant(graph_.type(id).value.dense());
    inner_[id] = body->add_parameter(graph_.type(id));
    inputs.push_back(id);
    if (assignment_.derived[id]) derived.push_back(inner_[id].id);
    return inner_[id];
  }

  const Graph& graph_;
  const Assignment& assignment_;
  int stage_;
  Values inner_;
};

class Partitioner {
 public:
  Partitioner(const Devices& devices, const Pins& pins, bool may_fall_back, Context& context)
      : devices_(devices), pins_(pins), may_fall_back_(may_fall_back), context_(context) {}

  Partition finish(GraphPointer graph) && {
    result_.graph = split(std::move(graph), "");
    if (!may_fall_back_) require_no_leftovers();
    return std::move(result_);
  }

 private:
  GraphPointer prepared(GraphPointer graph) const {
    graph = fold_scales(*graph, pins_, context_.memory(), true);
    // An expansion may hold ops that have one too.
    while (const GraphPointer next = adapt(*graph, devices_, pins_, context_))
      graph = fold_scales(*next, pins_, context_.memory(), false);
    return graph;
  }

  /// The block with one op in place of each stage of a device. A `barrier` is a reason to keep all on the
  /// CPU.
  GraphPointer split(GraphPointer graph, const std::string& barrier) {
    if (barrier.empty()) graph = prepared(std::move(graph));
    const Assignment assignment(*graph, devices_, pins_, may_fall_back_, barrier);
    std::vector<int> order(graph->nodes().size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](int n) { return assignment.seats[n].stage; });

    passes::Rewriter rewriter(*graph, nullptr);
    int stage = 0;
    const auto visit = [&](size_t n, const Node& node) {
      const Assignment::Seat& seat = assignment.seats[n];
      const int device = assignment.device_of(seat.stage);
      // The first node of a device's stage brings the whole subgraph.
      if (device >= 0 && std::exchange(stage, seat.stage) != seat.stage)
        add_subgraph(rewriter, assignment, stage);
      if (!seat.is_shared) record(*graph, node, seat, device);
      if (device >= 0 && !seat.is_repeated) return;
      const Op op = with_blocks_split(node, seat, barrier);
      rewriter.to().set_origin(node.origin);
      rewriter.replace(node, rewriter.to().apply(op, rewriter(node.inputs)));
    };
    return rewriter.finish(visit, order);
  }

  /// A loop's body stays on the CPU: its sizes may change in each round, and a device would compile them all.
  Op with_blocks_split(const Node& node, const Assignment::Seat& seat, const std::string& barrier) {
    if (const auto* loop = node.op.as<While>()) {
      // Pinning a loop pins its body.
      const size_t known = leftovers_.size();
      While split_loop{split(loop->body, "it is inside a loop")};
      if (seat.is_pinned) leftovers_.resize(known);
      return split_loop;
    }
    const auto* branch = node.op.as<If>();
    return branch ? If{split(branch->then_block, barrier), split(branch->else_block, barrier)} : node.op;
  }

  void add_subgraph(passes::Rewriter& rewriter, const Assignment& assignment, int stage) {
    const Cut cut(rewriter.from(), assignment, stage);
    const Values inputs = rewriter(cut.inputs);
    std::vector<const Type*> types;
    for (const Value input : inputs) types.push_back(&input.type());
    const auto& device = devices_[assignment.device_of(stage)];
    const auto part =
        std::make_shared<const Part>(device, cut.body, Inputs(types), cut.derived, may_fall_back_);
    result_.parts.push_back(part);
    rewriter.to().set_origin(text("subgraph {} on {}", result_.parts.size(), device->name()));
    const Values outputs = rewriter.to().apply(Subgraph{part}, inputs);
    for (size_t i = 0; i < outputs.size(); ++i) rewriter.replace(cut.outputs[i], outputs[i]);
  }

  void record(const Graph& graph, const Node& node, const Assignment::Seat& seat, int device) {
    if (device < 0 && !seat.is_pinned) leftovers_.push_back(result_.ops.size());
    result_.ops.push_back({op_name(graph, node), node.origin, device < 0 ? "cpu" : devices_[device]->name(),
                           device < 0 ? 0 : static_cast<int>(result_.parts.size()), seat.reason});
  }

  /// One line for each type of op and reason.
  void require_no_leftovers() const {
    constexpr size_t max_lines = 20;
    std::map<std::string, std::vector<size_t>> kinds;
    for (const size_t i : leftovers_) kinds[result_.ops[i].op + " " + result_.ops[i].reason].push_back(i);
    std::string lines;
    size_t count = 0;
    for (const auto& [kind, places] : kinds) {
      const PlacedOp& first = result_.ops[places[0]];
      const std::string more = places.size() > 1 ? text(" and {} more", places.size() - 1) : "";
      if (++count <= max_lines)
        lines += text("\n  {}, at {}{}: {}", first.op, first.origin, more, first.reason);
    }
    require<UnsupportedError>(kinds.empty(), "the CPU fallback is off, but no device takes:{}{}", lines,
                              count > max_lines ? "\n  and others" : "");
  }

  const Devices& devices_;
  const Pins& pins_;
  bool may_fall_back_;
  Context& context_;
  Partition result_;
  /// The places in the result's ops of those that fell back to the CPU.
  std::vector<size_t> leftovers_;
};

}  // namespace

Partition partition(GraphPointer graph, const Devices& devices, const Pins& pins, bool may_fall_back,
                    Context& context) {
  return Partitioner(devices, pins, may_fall_back, context).finish(std::move(graph));
}

}  // namespace sampan::devices
