// A layer that shrinks its input runs as soon as that exists; one that grows it waits for its first reader.
#include <algorithm>

#include "ops/fused/layer.h"
#include "passes/rewrite.h"

namespace sampan::passes {
namespace {

using Growth = fused::Core::Growth;

Growth growth_of(const Node& node) {
  const auto* layer = node.op.as<fused::Layer>();
  return layer ? layer->core->growth() : Growth::neither;
}

std::vector<int> order_of(const Rewriter& rewriter) {
  const Graph& graph = rewriter.from();
  const std::vector<Node>& nodes = graph.nodes();
  std::vector<std::vector<int>> followers(nodes.size());
  for (int n = std::ssize(nodes) - 1; n >= 0; --n) {
    const Node& node = nodes[n];
    if (!rewriter.is_live(n) || growth_of(node) != Growth::shrinks || graph.producer(node.inputs[0]) < 0)
      continue;
    const bool needs_more = std::any_of(node.inputs.begin() + 1, node.inputs.end(),
                                        [&](int id) { return graph.producer(id) >= 0; });
    if (!needs_more) followers[graph.producer(node.inputs[0])].push_back(n);
  }

  std::vector<int> order, wanted;
  std::vector<bool> placed(nodes.size());
  const auto is_waiting = [&](int id) { return graph.producer(id) >= 0 && !placed[graph.producer(id)]; };
  const auto place = [&](int first) {
    for (wanted = {first}; !wanted.empty();) {
      const int n = wanted.back();
      const auto input = std::find_if(nodes[n].inputs.begin(), nodes[n].inputs.end(), is_waiting);
      if (input != nodes[n].inputs.end()) {
        wanted.push_back(graph.producer(*input));
        continue;
      }
      wanted.pop_back();
      if (placed[n]) continue;
      placed[n] = true;
      order.push_back(n);
      wanted.insert(wanted.end(), followers[n].begin(), followers[n].end());
    }
  };
  for (const bool all : {false, true}) {
    for (int n = 0; n < std::ssize(nodes); ++n) {
      if (rewriter.is_live(n) && (all || growth_of(nodes[n]) != Growth::grows)) place(n);
    }
  }
  return order;
}

}  // namespace

GraphPointer schedule(const Graph& graph) {
  Rewriter rewriter(graph, nullptr);
  const auto copy = [&](size_t, const Node& node) {
    rewriter.keep(node, [](Graph& block) { return schedule(block); });
  };
  return rewriter.finish(copy, order_of(rewriter));
}

}  // namespace sampan::passes
