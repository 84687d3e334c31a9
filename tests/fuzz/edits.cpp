#include "edits.h"

#include <algorithm>

#include "formats/native/op_table.h"
#include "formats/words.h"
#include "graph/control.h"

namespace sampan::fuzz {
namespace {

namespace native = formats::native;

/// `listed` is the same attribute in the list of an op's defaults, where a choice is "a of a, b, c".
void edit(native::Attribute& attribute, const native::Attribute& listed, Choices& choices) {
  const auto* words = std::get_if<std::string>(&listed.value);
  if (words && words->find(" of ") != std::string::npos) {
    std::vector<std::string_view> names;
    for (auto rest = std::string_view(*words).substr(words->find(" of ") + 3); !rest.empty();)
      names.push_back(formats::take_word(rest, ',').substr(1));
    attribute.value = std::string(names[choices.below(names.size())]);
  } else if (auto* ints = std::get_if<Ints>(&attribute.value)) {
    if (ints->empty() || choices.below(8) == 7) ints->resize(choices.below(16), 1);
    if (!ints->empty()) (*ints)[choices.below(ints->size())] = choices.integer();
  } else {
    attribute.value = choices.number();
  }
}

Op with_an_edited_attribute(const Op& op, Choices& choices) {
  auto [entry, attributes] = native::save(op);
  const native::Attributes all = entry.defaults(native::Exchange::list);
  if (all.empty()) return op;
  const native::Attribute& listed = all[choices.below(all.size())];
  const auto given = std::ranges::find(attributes, listed.name, &native::Attribute::name);
  edit(given == attributes.end() ? attributes.emplace_back(listed) : *given, listed, choices);
  return entry.load(attributes);
}

/// Nothing, a value of the graph, or a constant that is something like `input`.
Value another_input(Value input, Graph& graph, Choices& choices) {
  if (choices.below(2) == 0) return graph.value(static_cast<int>(choices.below(graph.value_count() + 1)) - 1);
  Ints sizes = input ? Ints(input.shape().begin(), input.shape().end()) : Ints();
  if (choices.below(4) == 3) sizes.resize(choices.below(6), 1);
  for (int64_t& size : sizes) {
    if (size < 0 || choices.below(4) == 3) size = static_cast<int64_t>(choices.below(5));
  }
  require(Shape(sizes).count() < 1 << 16, "the constant is too large to be worth making");
  const bool keeps_dtype = input && choices.below(4) != 3;
  return graph.constant(choices.tensor(
      keeps_dtype ? input.dtype() : native::dtype_of(static_cast<int64_t>(choices.below(10))), Shape(sizes)));
}

void edit(Op& op, Values& inputs, Graph& graph, Choices& choices) {
  const size_t kind = choices.below(8);
  if (kind < 4 && blocks_of(op).empty()) {
    op = with_an_edited_attribute(op, choices);
  } else if (kind < 7) {
    const size_t index = choices.below(inputs.size() + 1);
    if (index == inputs.size()) inputs.emplace_back();
    inputs[index] = another_input(inputs[index], graph, choices);
  } else {
    const Op other = native::stored_ops()[choices.below(native::stored_ops().size())].load({});
    if (blocks_of(other).empty()) op = other;
  }
  inputs.resize(std::min<size_t>(inputs.size(), native::save(op).entry.inputs));
}

}  // namespace

Network edited(const Network& network, Choices& choices) {
  const Graph& from = *network.graph;
  require(!from.nodes().empty(), "there is no node to edit");
  Network result = network;
  result.graph = std::make_shared<Graph>();
  Graph& to = *result.graph;
  Values values(from.value_count());
  for (const int id : from.parameters()) values[id] = to.add_parameter(from.type(id));
  for (int id = 0; id < from.value_count(); ++id) {
    if (from.is_constant(id)) values[id] = to.constant(from.type(id).value);
  }
  const size_t last = from.nodes().size() - 1 - choices.below(from.nodes().size());
  Values outputs;
  for (size_t n = 0; n <= last; ++n) {
    const Node& node = from.nodes()[n];
    Op op = node.op;
    Values inputs;
    for (const int id : node.inputs) inputs.push_back(id < 0 ? Value{} : values[id]);
    for (size_t edits = n == last ? 1 + choices.below(3) : 0; edits > 0; --edits)
      edit(op, inputs, to, choices);
    outputs = to.apply(op, inputs);
    for (size_t i = 0; n < last && i < outputs.size(); ++i) values[node.outputs[i]] = outputs[i];
  }
  result.outputs.clear();
  for (const Value output : outputs) {
    to.add_result(output);
    result.outputs.push_back({"y", output.dtype(), output.shape()});
  }
  return result;
}

}  // namespace sampan::fuzz
