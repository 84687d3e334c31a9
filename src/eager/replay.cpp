#include "eager/replay.h"

#include <algorithm>

#include "eager/session.h"
#include "graph/control.h"
#include "ops/tensor/views.h"
#include "ops/training/unroll.h"

namespace sampan::eager {
namespace {

/// In a graph, a frozen batch norm is arithmetic: with scale = rsqrt(variance + epsilon) * weight, the shift
/// is bias - mean * scale. This finds the means and the variances by that formula, so it serves for files
/// that spell it out too.
class Statistics {
 public:
  explicit Statistics(const Graph& graph) : graph_(graph), found_(graph.value_count()) {
    for (const Node& node : graph.nodes()) {
      if (!is(node, Binary::subtract) && !is(node, Unary::negate)) continue;
      const Node* const product = made_by(node.inputs.back(), Binary::multiply);
      const int variance = product ? variance_in(product->inputs[1]) : -1;
      if (variance >= 0) found_[variance] = found_[unshaped(product->inputs[0])] = true;
    }
  }

  bool contains(int id) const { return found_[id]; }

 private:
  static bool is(const Node& node, Unary::Kind kind) {
    return node.op.as<Unary>() && node.op.as<Unary>()->kind == kind;
  }
  static bool is(const Node& node, Binary::Kind kind) {
    return node.op.as<Binary>() && node.op.as<Binary>()->kind == kind;
  }

  template <class Kind>
  const Node* made_by(int id, Kind kind) const {
    const int index = graph_.producer(id);
    return index >= 0 && is(graph_.nodes()[index], kind) ? &graph_.nodes()[index] : nullptr;
  }

  int unshaped(int id) const {
    const int index = graph_.producer(id);
    return index >= 0 && graph_.nodes()[index].op.as<Reshape>() ? graph_.nodes()[index].inputs[0] : id;
  }

  /// -1 unless `scale` is a batch norm's.
  int variance_in(int scale) const {
    const Node* const weighted = made_by(scale, Binary::multiply);
    for (const int factor : weighted ? weighted->inputs : std::vector<int>{scale}) {
      const Node* const root = made_by(factor, Unary::rsqrt);
      const Node* const sum = root ? made_by(root->inputs[0], Binary::add) : nullptr;
      if (sum && graph_.is_constant(unshaped(sum->inputs[0]))) return unshaped(sum->inputs[0]);
    }
    return -1;
  }

  const Graph& graph_;
  std::vector<bool> found_;
};

}  // namespace

Replay::Replay(Network network) : network_(std::move(network)), last_reader_(network_.graph->value_count()) {
  for (const Port& port : network_.inputs) {
    require<UnsupportedError>(
        port.lod_levels == 0,
        "{}: the input \"{}\" has offsets, which eager tensors lack; sampan.load runs this model",
        network_.source, port.name);
  }
  const std::vector<Node>& nodes = network_.graph->nodes();
  for (size_t index = 0; index < nodes.size(); ++index) {
    // A block holds copies of the weights that it reads, which training would not reach.
    require<UnsupportedError>(
        blocks_of(nodes[index].op).empty(),
        "{}, {}: the control flow \"{}\" cannot be trained; sampan.load runs this model", network_.source,
        nodes[index].origin, nodes[index].op.name());
    for (const int id : nodes[index].inputs) {
      if (id >= 0) last_reader_[id] = index;
    }
  }
  for (const int id : network_.graph->results()) last_reader_[id] = nodes.size();
}

std::vector<Replay::Weight> Replay::weights() const {
  const Graph& graph = *network_.graph;
  const Statistics statistics(graph);
  std::vector<Weight> weights;
  for (const int id : network_.weights) {
    const Tensor& stored = graph.type(id).value;
    weights.push_back({graph.name(id), stored.clone(), is_float(stored.dtype()) && !statistics.contains(id)});
  }
  return weights;
}

std::vector<Var> Replay::run(Settings& settings, const std::vector<Var>& inputs,
                             const std::vector<Var>& weights) const {
  const Graph& graph = *network_.graph;
  require(inputs.size() == network_.inputs.size(), "the model takes {} inputs, not {}",
          network_.inputs.size(), inputs.size());
  require(weights.size() == network_.weights.size(), "the model has {} weights, not {}",
          network_.weights.size(), weights.size());
  std::vector<Var> values(graph.value_count());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Port& port = network_.inputs[i];
    const Type& given = inputs[i]->type;
    require(given.dtype == port.dtype && given.rank() == port.shape.rank(),
            "the input \"{}\" must be {}, not {}", port.name, Type{port.dtype, port.shape}, given);
    values[graph.parameters()[i]] = inputs[i];
  }
  for (size_t i = 0; i < weights.size(); ++i) values[network_.weights[i]] = weights[i];
  const auto enter = [&](Session& session, int id) {
    if (id < 0) return Value{};
    return values[id] ? session.enter(values[id]) : session.builder().constant(graph.type(id).value.clone());
  };

  for (size_t index = 0; index < graph.nodes().size(); ++index) {
    const Node& node = graph.nodes()[index];
    try {
      Session session(settings);
      Values arguments;
      for (const int id : node.inputs) arguments.push_back(enter(session, id));
      const auto* const layer = settings.records && !settings.trace ? node.op.as<Recurrent>() : nullptr;
      const Values results = layer ? unroll(*layer, arguments) : session.builder().apply(node.op, arguments);
      for (size_t i = 0; i < node.outputs.size(); ++i) values[node.outputs[i]] = session.leave(results[i]);
    } catch (...) {
      rethrow_at(text("{}, {}", network_.source, node.origin), Phase::run);
    }
    for (const int id : node.inputs) {
      if (id >= 0 && last_reader_[id] == index) values[id] = nullptr;
    }
  }

  Session session(settings);
  std::vector<Var> outputs;
  for (size_t i = 0; i < network_.outputs.size(); ++i) {
    const Value result = enter(session, graph.results()[i]);
    Ints axes = network_.outputs[i].loose_axes;
    std::erase_if(axes, [&](int64_t axis) { return !may_equal(result.shape()[static_cast<int>(axis)], 1); });
    outputs.push_back(session.leave(axes.empty() ? result : squeeze(result, axes)));
  }
  return outputs;
}

}  // namespace sampan::eager
