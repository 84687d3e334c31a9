#include "formats/write/exporter.h"

#include <algorithm>
#include <numeric>

#include "formats/native/op_table.h"
#include "graph/propagate.h"

namespace sampan::formats::writing {
namespace {

/// The sizes of the operand that holds a value of `shape` in `order`.
Shape held_shape(const Shape& shape, const Ints& order) {
  Shape held = shape;
  for (int axis = 0; axis < shape.rank(); ++axis) held[static_cast<int>(order[axis])] = shape[axis];
  return held;
}

/// As a `.sampan` file has them. An op that is never stored shows none.
Attributes own_attributes(const Op& op) try {
  Attributes attributes;
  for (const auto& [name, value] : native::save(op).attributes) {
    if (const auto* ints = std::get_if<Ints>(&value)) attributes.push_back(int64s(name, *ints));
    if (const auto* number = std::get_if<double>(&value)) attributes.push_back(float64(name, *number));
    if (const auto* words = std::get_if<std::string>(&value)) attributes.push_back(word(name, *words));
  }
  return attributes;
} catch (const UnsupportedError&) {
  return {};
}

}  // namespace

Ints first_order(int rank) {
  Ints order = plain_order(rank);
  std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return order;
}

Ints plain_order(int rank) {
  Ints order(rank);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

Ints known_ints(Value x, std::string_view what) {
  require<UnsupportedError>(x.type().value.defined(), "{} that are computed at run time", what);
  return to_ints(x.type().value);
}

const Type& Exporter::type(int id) const {
  static const Type absent{.present = false};
  return id < 0 ? absent : slots_[id].type;
}

Value Exporter::constant(const Tensor& tensor) {
  if (!tensor.defined()) return {};
  slots_.push_back({Type::of(tensor), plain_order(tensor.rank())});
  return {this, static_cast<int>(slots_.size()) - 1};
}

Value Exporter::value(const Operand& operand, Ints order) {
  if (order.empty()) order = plain_order(operand.shape.rank());
  Type type{operand.dtype};
  for (const int64_t axis : order) type.shape.push_back(operand.shape[static_cast<int>(axis)]);
  slots_.push_back({std::move(type), std::move(order), operand});
  return {this, static_cast<int>(slots_.size()) - 1};
}

Values Exporter::values(const Operands& operands) {
  Values all;
  for (const Operand& operand : operands) all.push_back(value(operand));
  return all;
}

Value Exporter::transposed(Value x, const Ints& axes) {
  Ints moved;
  for (const int64_t axis : axes) moved.push_back(order(x)[axis]);
  return value(operand(x, order(x)), moved);
}

Operand Exporter::operand(Value x, const Ints& order) {
  Slot& slot = slots_[x.id];
  if (slot.held.id == 0) slot.held = document_.constant(slot.type.value);
  const int rank = static_cast<int>(order.size()), added = rank - x.rank();
  // Axis i of the result is axis permutation[i] of what is held, once that has gained its leading axes.
  Ints permutation(rank);
  Shape shape;
  for (int axis = 0; axis < rank; ++axis) {
    permutation[order[axis]] = axis < added ? axis : added + slot.order[axis - added];
    shape.push_back(axis < added ? 1 : x.shape()[axis - added]);
  }
  if (x.rank() == 0 || permutation == plain_order(rank)) return slot.held;

  const Type type{x.dtype(), held_shape(shape, order)};
  if (x.rank() == 1) {
    Ints sizes(rank, 1);
    sizes[order.back()] = -1;
    return document_.add("reshape", {slot.held, document_.ints(sizes)}, {}, type);
  }
  Operand raised = slot.held;
  if (added > 0) {
    Shape sizes(Ints(added, 1));
    for (const int64_t size : raised.shape) sizes.push_back(size);
    raised = document_.add("unsqueeze", {raised, document_.ints(plain_order(added))}, {}, {x.dtype(), sizes});
  }
  return document_.add("transpose", {raised}, {int32s("perm", permutation)}, type);
}

Operand Exporter::operand(Value x) { return x ? operand(x, plain_order(x.rank())) : Operand{}; }

Operands Exporter::operands(const Values& values) {
  Operands all;
  for (const Value& x : values) all.push_back(operand(x));
  return all;
}

Value Exporter::add(std::string_view op, const Operands& inputs, const Attributes& attributes,
                    const Type& type, const Ints& order) {
  const Shape shape = order.empty() ? type.shape : held_shape(type.shape, order);
  return value(document_.add(op, inputs, attributes, {type.dtype, shape}), order);
}

Values Exporter::translate(const Op& op, const Values& inputs, const Types& outputs) {
  std::string refusal = op.name();
  try {
    for (const auto family : {write_arithmetic, write_movement, write_layer, write_control, write_decoding,
                              write_quantized, write_recurrent}) {
      Values written = family({*this, op, inputs, outputs});
      if (!written.empty()) return written;
    }
  } catch (const UnsupportedError& error) {
    refusal = text("{}: {}", op.name(), error.what());
  }
  if (op.can_expand()) return op.expand(inputs);
  return values(document_.stand_in(op.name(), refusal, operands(inputs), own_attributes(op), outputs));
}

Values Exporter::apply(const Op& op, const Values& inputs) {
  std::vector<const Type*> types;
  for (const Value& input : inputs) types.push_back(&type(input.id));
  const Types outputs = propagate(op, types);
  Values values;
  // Sizes that are known need no ops. Weights are given with no elements, so nothing of theirs is folded.
  if (std::all_of(outputs.begin(), outputs.end(),
                  [](const Type& output) { return output.value.defined(); })) {
    for (const Type& output : outputs) values.push_back(constant(output.value));
    return values;
  }
  values = translate(op, inputs, outputs);
  // A rule's own steps may have lost track of sizes that the op knows.
  for (size_t i = 0; i < values.size(); ++i) {
    Type& known = slots_[values[i].id].type;
    if (!known.value.defined()) known = outputs[i];
  }
  return values;
}

Values Exporter::apply_graph(const Graph& graph, Values values) {
  const auto values_of = [&](const std::vector<int>& ids) {
    Values found;
    for (const int id : ids) {
      if (graph.is_constant(id) && !values[id]) values[id] = constant(graph.type(id).value);
      found.push_back(id < 0 ? Value{} : values[id]);
    }
    return found;
  };
  for (const Node& node : graph.nodes()) {
    const Values outputs = apply(node.op, values_of(node.inputs));
    for (size_t i = 0; i < node.outputs.size(); ++i) values[node.outputs[i]] = outputs[i];
  }
  return values_of(graph.results());
}

}  // namespace sampan::formats::writing
