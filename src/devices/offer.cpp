#include "devices/offer.h"

#include <algorithm>

#include "devices/listing.h"
#include "ops/fused/attention.h"
#include "ops/fused/resize_arg_max.h"
#include "ops/math/elementwise.h"
#include "ops/math/matmul.h"
#include "ops/math/quantize.h"
#include "ops/math/reduce.h"
#include "ops/nn/best_class.h"
#include "ops/nn/softmax.h"
#include "ops/tensor/views.h"
#include "passes/rewrite.h"

namespace sampan::devices {
namespace {

using passes::Made;

/// The op in other ops, or nothing. The first three undo what the portable passes merged.
Values expansion(const Op& op, Values in) {
  if (const auto* f = op.as<fused::Attention>()) {
    Value scores = unary(Unary::affine, matmul(in[0], in[1], false, true), f->scale, 0);
    if (in.size() > 3 && in[3]) scores = scores + in[3];
    return {transpose(matmul(apply_op(Softmax{}, {scores}), in[2]), {0, 2, 1, 3})};
  }
  if (const auto* f = op.as<fused::ResizeArgMax>())
    return {cast(apply_op(ArgExtreme{3}, {apply_op(f->resize, in)}), f->dtype)};
  if (const auto* f = op.as<BestClass>()) {
    const Value scores = f->softmax ? apply_op(Softmax{}, in) : in[0];
    return {apply_op(ArgExtreme{in[0].rank() - 1}, in), reduce(Reduce::max, scores, {-1}, false)};
  }
  return op.can_expand() ? op.expand(in) : Values{};
}

bool is_quantized_weight(Value value) {
  if (!value) return false;
  const auto& graph = static_cast<const Graph&>(*value.builder);
  const int maker = graph.producer(value.id);
  return maker >= 0 && is_weight_dequantize(graph, graph.nodes()[maker]);
}

/// A value like this one in a graph of its own.
Value stand_in(Graph& graph, Value value) {
  if (!value) return {};
  return passes::is_constant(value) ? graph.constant(value.type().value) : graph.add_parameter(value.type());
}

Values stand_ins(Graph& graph, const Values& values) {
  Values all;
  for (const Value value : values) all.push_back(stand_in(graph, value));
  return all;
}

Values inputs_of(const Made<Dequantize>& made) { return {made[0], made[1], made[2]}; }

Values inputs_of(Graph& graph, const Node& node) {
  Values inputs;
  for (const int id : node.inputs) inputs.push_back(graph.value(id));
  return inputs;
}

/// Asks about a graph that holds only the op, and the dequantize nodes before it if the device takes those.
Device::Objection ask(Device& device, const Op& op, const Values& inputs) {
  Graph question;
  Values own;
  for (const Value input : inputs) {
    const Made<Dequantize> maker(op.as<Dequantize>() ? Value{} : input);
    const bool is_shown = maker && !ask(device, *maker, inputs_of(maker));
    if (!is_shown && is_quantized_weight(input)) return "it does not take the quantized weights";
    own.push_back(is_shown ? apply_op(*maker, stand_ins(question, inputs_of(maker)))
                           : stand_in(question, input));
  }
  for (const Value output : question.apply(op, own)) question.add_result(output);
  const Description described = describe(question, question.nodes().back());
  if (described.op.empty()) return "plug-ins have no such op";
  if (!described.objection.empty()) return described.objection;
  Types types;
  for (int id = 0; id < question.value_count(); ++id) types.push_back(question.type(id));
  const Listing listing(question, types, std::vector<bool>(types.size()), true, device.new_subgraph_id());
  if (listing.has_empty_tensor()) return "a tensor is empty";
  return device.supports(listing.table());
}

bool takes_expanded(Device& device, const Op& op, const Values& inputs) {
  Graph trial;
  if (expansion(op, stand_ins(trial, inputs)).empty()) return false;
  const std::vector<bool> derived = derived_values(trial);
  return std::ranges::all_of(trial.nodes(), [&](const Node& node) {
    const Values own = inputs_of(trial, node);
    return derived[node.outputs[0]] || !ask(device, node.op, own) || takes_expanded(device, node.op, own);
  });
}

}  // namespace

Device::Objection ask(Device& device, Graph& graph, const Node& node) {
  return ask(device, node.op, inputs_of(graph, node));
}

passes::GraphPointer adapt(const Graph& graph, const Devices& devices, const Pins& pins, Context& context) {
  passes::Rewriter rewriter(graph, &context);
  const std::vector<bool> derived = derived_values(graph);
  std::map<int, Value> as_floats;
  bool has_changed = false;

  const auto with_float_weights = [&](Values inputs) {
    for (Value& input : inputs) {
      if (!is_quantized_weight(input)) continue;
      const Made<Dequantize> weight(input);
      Value& floats = as_floats[input.id];
      if (!floats) floats = weight->expand(inputs_of(weight))[0];
      input = floats;
    }
    return inputs;
  };
  const auto adapted = [&](const Op& op, const Values& inputs) -> Values {
    for (const auto& device : devices) {
      if (!ask(*device, op, inputs)) return {};
      if (std::ranges::any_of(inputs, is_quantized_weight)) {
        const Values plain = with_float_weights(inputs);
        if (!ask(*device, op, plain)) return apply_all(op, plain);
      }
      if (takes_expanded(*device, op, inputs)) return expansion(op, inputs);
    }
    return {};
  };
  passes::GraphPointer next = rewriter.finish([&](size_t, const Node& node) {
    const Values inputs = rewriter(node.inputs);
    const bool is_offered =
        !derived[node.outputs[0]] && !is_weight_dequantize(graph, node) && !pins.holds(graph, node);
    const Values outputs = is_offered ? adapted(node.op, inputs) : Values{};
    has_changed |= !outputs.empty();
    rewriter.replace(node, outputs.empty() ? rewriter.to().apply(node.op, inputs) : outputs);
  });
  return has_changed ? next : nullptr;
}

}  // namespace sampan::devices
