#include "optimize/recurrences.h"

#include "ops/sequence/recurrent.h"
#include "optimize/rounding.h"

namespace sampan::optimize {
namespace {

bool is_recurrence(const Graph& graph, const Node& node) {
  return node.op.as<Recurrent>() && graph.is_constant(node.inputs[1]) &&
         graph.type(node.inputs[1]).dtype == DType::f32 && graph.type(node.inputs[1]).shape.count() > 0;
}

}  // namespace

std::vector<int> find_recurrences(const Graph& graph) {
  std::vector<int> found;
  for (int n = 0; n < std::ssize(graph.nodes()); ++n) {
    if (is_recurrence(graph, graph.nodes()[n])) found.push_back(n);
  }
  return found;
}

passes::GraphPointer with_int8_recurrences(const Graph& graph) {
  passes::Rewriter rewriter(graph, nullptr);
  return rewriter.finish([&](size_t, const Node& node) {
    Values inputs = rewriter(node.inputs);
    if (is_recurrence(graph, node)) {
      const Rounded weights = round_weights({.filter = inputs[1].type().value.dense()}, {}, nullptr);
      inputs[1] = rewriter.to().constant(weights.integers);
      inputs.resize(6);
      inputs.push_back(rewriter.to().constant(floats_tensor(weights.steps)));
    }
    rewriter.replace(node, rewriter.to().apply(node.op, inputs));
  });
}

}  // namespace sampan::optimize
