#include "devices/listing.h"

#include <algorithm>

#include "ops/math/quantize.h"
#include "ops/tensor/assemble.h"

namespace sampan::devices {

static_assert(SAMPAN_DEV_BOOL == static_cast<int>(DType::boolean) &&
              SAMPAN_DEV_I64 == static_cast<int>(DType::i64) &&
              SAMPAN_DEV_F64 == static_cast<int>(DType::f64) && SAMPAN_DEV_DYNAMIC == Shape::dynamic);

std::vector<bool> derived_values(const Graph& graph, const std::vector<int>& parameters) {
  std::vector<bool> derived(graph.value_count());
  for (int id = 0; id < graph.value_count(); ++id) derived[id] = graph.is_constant(id);
  for (const int id : parameters) derived[id] = true;
  for (const Node& node : graph.nodes()) {
    const Op& op = node.op;
    const bool is_pure = (op.can_run() || op.can_view()) && !op.is_random() && !op.as<Dequantize>();
    if (op.as<ShapeOf>() ||
        (is_pure && std::ranges::all_of(node.inputs, [&](int id) { return id < 0 || derived[id]; }))) {
      for (const int id : node.outputs) derived[id] = true;
    }
  }
  return derived;
}

bool is_weight_dequantize(const Graph& graph, const Node& node) {
  return node.op.as<Dequantize>() &&
         std::ranges::all_of(node.inputs, [&](int id) { return id < 0 || graph.is_constant(id); });
}

Description describe(const Graph& graph, const Node& node, const Types& types) {
  const auto type = [&](int id) -> const Type& {
    return id < 0 || types.empty() ? graph.type(id) : types[id];
  };
  std::vector<const Type*> in;
  Types out;
  for (const int id : node.inputs) in.push_back(&type(id));
  for (const int id : node.outputs) out.push_back(type(id));
  return describe(node.op, Inputs(in), out);
}

std::string op_name(const Graph& graph, const Node& node) {
  const std::string name = describe(graph, node).op;
  return name.empty() ? node.op.name() : name;
}

Listing::Listing(const Graph& graph, const Types& types, const std::vector<bool>& derived, bool general,
                 uint64_t subgraph_id) {
  std::vector<int32_t> index(graph.value_count(), -1);
  const auto tensor_of = [&](int id) {
    if (id < 0 || index[id] >= 0) return id < 0 ? -1 : index[id];
    if (graph.is_constant(id))
      return index[id] = add_tensor(types[id], SAMPAN_DEV_WEIGHT, true, (subgraph_id << 32) + id);
    if (derived[id]) return index[id] = add_tensor(types[id], SAMPAN_DEV_DERIVED, !general, 0);
    const bool is_input = graph.producer(id) < 0;
    index[id] = add_tensor(types[id], is_input ? SAMPAN_DEV_INPUT : SAMPAN_DEV_COMPUTED, false, 0);
    if (is_input) {
      inputs_.push_back(index[id]);
      input_values_.push_back(id);
    }
    return index[id];
  };
  for (const Node& node : graph.nodes()) {
    if (derived[node.outputs[0]]) continue;
    Entry& entry = entries_.emplace_back(Entry{{}, describe(graph, node, types), node.origin});
    if (objection_.empty() && !entry.description.objection.empty())
      objection_ = text("{}: {}", node.origin, entry.description.objection);
    for (int i = 0; i < entry.description.inputs; ++i)
      entry.inputs.push_back(tensor_of(i < std::ssize(node.inputs) ? node.inputs[i] : -1));
    for (const int id : node.outputs) entry.outputs.push_back(tensor_of(id));
    finish_node(entry);
  }
  for (const int id : graph.results()) {
    if (derived[id]) continue;
    outputs_.push_back(index[id]);
    output_values_.push_back(id);
  }
  const auto count = [](const auto& list) { return static_cast<int32_t>(list.size()); };
  table_ = {count(tensors_), count(nodes_), count(inputs_), count(outputs_),
            tensors_.data(), nodes_.data(), inputs_.data(), outputs_.data()};
}

int32_t Listing::add_tensor(const Type& type, sampan_dev_role role, bool has_data, uint64_t weight_id) {
  Item& item = items_.emplace_back(Item{{}, type.shape, has_data ? type.value.dense() : Tensor()});
  item.table = {static_cast<sampan_dev_dtype>(type.dtype),
                role,
                type.rank(),
                item.shape.begin(),
                item.elements.raw(),
                weight_id};
  has_empty_tensor_ |= std::ranges::count(type.shape, 0) > 0;
  tensors_.push_back(&item.table);
  return static_cast<int32_t>(tensors_.size()) - 1;
}

void Listing::finish_node(Entry& entry) {
  // An empty list still needs a pointer, which tells its kind.
  static constexpr int64_t no_integers = 0;
  for (const Attribute& a : entry.description.attributes) {
    const auto count = static_cast<int32_t>(a.reals.size() + a.integers.size());
    entry.attributes.push_back(
        a.reals.empty()
            ? sampan_dev_attribute{a.name, count, count > 0 ? a.integers.data() : &no_integers, nullptr}
            : sampan_dev_attribute{a.name, count, nullptr, a.reals.data()});
  }
  for (const sampan_dev_attribute& attribute : entry.attributes)
    entry.attribute_pointers.push_back(&attribute);
  entry.table = {entry.description.op.c_str(),
                 entry.origin.c_str(),
                 static_cast<int32_t>(entry.inputs.size()),
                 static_cast<int32_t>(entry.outputs.size()),
                 static_cast<int32_t>(entry.attributes.size()),
                 entry.inputs.data(),
                 entry.outputs.data(),
                 entry.attribute_pointers.data()};
  nodes_.push_back(&entry.table);
}

std::string Listing::digest(bool with_weights) const {
  Digest digest;
  for (const Item& item : items_) {
    digest.add_number(item.table.dtype)
        .add_number(item.table.role)
        .add_all(item.shape.begin(), item.shape.rank());
    if (item.elements.defined() && (with_weights || item.table.role != SAMPAN_DEV_WEIGHT))
      digest.add_all(static_cast<const char*>(item.elements.raw()), item.elements.bytes());
  }
  for (const Entry& entry : entries_) {
    entry.description.add_to(digest);
    digest.add_all(entry.inputs.data(), entry.inputs.size())
        .add_all(entry.outputs.data(), entry.outputs.size());
  }
  return digest.add_all(outputs_.data(), outputs_.size()).hex();
}

}  // namespace sampan::devices
