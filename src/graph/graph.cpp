#include "graph/graph.h"

#include <algorithm>

#include "graph/control.h"
#include "graph/propagate.h"

namespace sampan {

Value Graph::add_slot(Slot slot) {
  slots_.push_back(std::move(slot));
  return {this, value_count() - 1};
}

/// Nothing, if the op has to wait for a run, or its result is better made afresh than kept.
Values Graph::folded(const Op& op, std::span<const Type* const> inputs, const Types& outputs) {
  std::vector<Tensor> tensors;
  for (const Type& output : outputs) {
    if (output.value.defined()) tensors.push_back(output.value);
  }
  if (tensors.size() < outputs.size()) {
    if (op.is_random() || !(op.can_run() || op.can_view())) return {};
    // A result may outgrow its inputs by only this many elements, or a small file could fill the memory.
    int64_t allowed = 1 << 20;
    tensors.clear();
    for (const Type* input : inputs) {
      if (input->present && !input->value.defined()) return {};
      tensors.push_back(input->value);
      allowed += input->shape.count();
    }
    for (const Type& output : outputs) {
      if (!output.is_sized() || output.shape.count() > allowed) return {};
    }
    try {
      tensors = evaluate(op, tensors, *folder_);
    } catch (const InputError&) {
      return {};  // It may stand in a branch that is never taken.
    }
  }
  Values constants;
  for (const Tensor& tensor : tensors) constants.push_back(constant(tensor));
  return constants;
}

Values Graph::apply(const Op& op, const Values& inputs) {
  require<ModelError>(nodes_.size() < max_nodes, "a block has at most {} ops", max_nodes);
  Node node{op, {}, {}, origin_};
  std::vector<const Type*> types;
  node.inputs.reserve(inputs.size());
  types.reserve(inputs.size());
  for (const Value& input : inputs) {
    node.inputs.push_back(capture(input).id);
    types.push_back(&type(node.inputs.back()));
  }
  Types inferred = propagate(op, types);
  Values outputs = folder_ ? folded(op, types, inferred) : Values();
  if (!outputs.empty()) return outputs;
  for (Type& output : inferred) {
    outputs.push_back(add_slot({std::move(output), static_cast<int>(nodes_.size())}));
    node.outputs.push_back(outputs.back().id);
  }
  nodes_.push_back(std::move(node));
  return outputs;
}

Value Graph::constant(const Tensor& tensor) {
  return tensor.defined() ? add_slot({.type = Type::of(tensor), .constant = true}) : Value{};
}

const Type& Graph::type(int id) const {
  static const Type absent{.present = false};
  return id < 0 ? absent : slots_[id].type;
}

Value Graph::add_parameter(const Type& type) {
  const Value value = add_slot({{type.dtype, type.shape}});
  parameters_.insert(parameters_.end() - std::ssize(captured_), value.id);
  return value;
}

Value Graph::capture(Value value) {
  if (!value || value.builder == this) return value;
  require<Error>(outer_ != nullptr, "a value is used outside its block");
  const Value outside = outer_->capture(value);
  const Type& type = outside.type();
  if (type.value.defined()) return constant(type.value);
  const auto seen =
      std::find_if(captured_.begin(), captured_.end(), [&](Value v) { return v.id == outside.id; });
  if (seen != captured_.end()) return {this, parameters_.end()[seen - captured_.end()]};
  const Value parameter = add_slot({type});
  parameters_.push_back(parameter.id);
  captured_.push_back(outside);
  return parameter;
}

void Graph::add_result(Value value) {
  require(static_cast<bool>(value), "a result is missing");
  results_.push_back(capture(value).id);
}

void Graph::set_name(Value value, std::string name) {
  if (value && value.builder == this) slots_[value.id].name = std::move(name);
}

namespace {

void print(const Graph& graph, const std::string& indent, std::string& out) {
  const auto list = [&](const std::vector<int>& ids, bool typed) {
    std::string joined;
    for (const int id : ids) {
      if (!joined.empty()) joined += ", ";
      if (id < 0 || graph.is_constant(id)) {
        joined += to_string(graph.type(id));
      } else {
        joined += typed ? text("%{} {}", id, graph.type(id)) : text("%{}", id);
      }
    }
    return joined;
  };
  out += text("{}block({})\n", indent, list(graph.parameters(), true));
  for (const Node& node : graph.nodes()) {
    const std::string attributes = node.op.describe();
    out += text("{}  {} = {}{}({})\n", indent, list(node.outputs, true), node.op.name(),
                attributes.empty() ? "" : "<" + attributes + ">", list(node.inputs, false));
    for (const auto& block : blocks_of(node.op)) print(*block, indent + "    ", out);
  }
  out += text("{}  return {}\n", indent, list(graph.results(), false));
}

}  // namespace

std::string to_string(const Graph& graph) {
  std::string out;
  print(graph, "", out);
  return out;
}

}  // namespace sampan
