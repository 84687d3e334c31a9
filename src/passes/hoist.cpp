// Moves out of a loop what is the same in every round, such as a decoder's projection of the encoded picture.
#include <algorithm>

#include "graph/control.h"
#include "ops/math/elementwise.h"
#include "ops/math/matmul.h"
#include "ops/nn/conv.h"
#include "ops/tensor/views.h"
#include "passes/rewrite.h"

namespace sampan::passes {
namespace {

/// A loop may have no round at all, so an op that could refuse its input's values must stay in it. These
/// refuse only an input that does not fit their weights.
bool may_run_ahead(const Graph& body, const Node& node) {
  const Op& op = node.op;
  if (node.outputs.size() != 1 || body.type(node.outputs[0]).dtype != DType::f32) return false;
  if (op.as<Unary>() || op.as<Transpose>()) return true;
  return (op.as<MatMul>() || op.as<Conv>() || op.as<Binary>()) && body.is_constant(node.inputs[1]);
}

Values without_invariants(const Op& op, const Values& in) {
  const auto* loop = op.as<While>();
  if (!loop) return {};
  const Graph& body = *loop->body;
  Builder& outer = *in[0].builder;

  // For each value of the body that never changes, its twin outside.
  Values outside(body.value_count());
  for (size_t i = 0; i < body.parameters().size(); ++i) {
    const int id = body.parameters()[i];
    if (i + 1 >= body.results().size() || body.results()[i + 1] == id) outside[id] = in[i + 1];
  }
  std::vector<bool> is_read_inside(body.value_count());
  for (const int id : body.results()) is_read_inside[id] = true;
  bool has_moved = false;
  for (const Node& node : body.nodes()) {
    const auto is_fixed = [&](int id) { return id >= 0 && (outside[id] || body.is_constant(id)); };
    if (may_run_ahead(body, node) && std::ranges::all_of(node.inputs, is_fixed)) {
      Values inputs;
      for (const int id : node.inputs)
        inputs.push_back(outside[id] ? outside[id] : outer.constant(body.type(id).value));
      outside[node.outputs[0]] = apply_op(node.op, inputs);
      has_moved = true;
      continue;
    }
    for (const int id : node.inputs) {
      if (id >= 0) is_read_inside[id] = true;
    }
  }
  if (!has_moved) return {};

  Values arguments = in;
  Rewriter rest(body, nullptr);
  const GraphPointer shorter = rest.finish([&](size_t, const Node& node) {
    const int id = node.outputs[0];
    if (!outside[id]) return rest.replace(node, rest.to().apply(node.op, rest(node.inputs)));
    if (!is_read_inside[id]) return;
    rest.replace(id, rest.to().add_parameter(body.type(id)));
    arguments.push_back(outside[id]);
  });
  return outer.apply(While{shorter}, arguments);
}

}  // namespace

GraphPointer hoist(const Graph& graph, Context& context) {
  constexpr Rule rules[] = {without_invariants};
  return rewrite(graph, rules, &context);
}

}  // namespace sampan::passes
