// The passes in their order. Each graph is dropped as soon as its successor stands, and with it the constants
// that were folded away.
#include <algorithm>

#include "graph/control.h"
#include "passes/rewrite.h"

namespace sampan::passes {

GraphPointer portable(GraphPointer graph, Context& context) {
  graph = simplify(*graph, context);
  graph = sink_transposes(*graph, context);
  graph = merge(*graph, context);
  const auto has_blocks = [](const Node& node) { return !blocks_of(node.op).empty(); };
  return std::ranges::any_of(graph->nodes(), has_blocks) ? hoist(*graph, context) : graph;
}

GraphPointer for_cpu(GraphPointer graph, Context& context, const Liberties& liberties) {
  graph = to_integers(std::move(graph), context, liberties);
  graph = lower(*graph, context, liberties);
  return schedule(*graph);
}

GraphPointer as_it_is(const Graph& graph, Context& context) {
  Rewriter rewriter(graph, nullptr);
  rewriter.adopt_constants(context.memory());
  return rewriter.finish([&](size_t, const Node& node) {
    rewriter.keep(node, [&](Graph& block) { return as_it_is(block, context); });
  });
}

}  // namespace sampan::passes
