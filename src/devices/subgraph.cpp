#include "devices/subgraph.h"

#include <algorithm>

#include "graph/propagate.h"
#include "passes/rewrite.h"

namespace sampan::devices {

/// The part at one set of input shapes.
struct Part::Sized {
  /// The inputs' sizes, and the derived ones' elements.
  Ints key;
  /// The results' types, with the derived ones' elements.
  Types results;
  std::unique_ptr<Compiled> compiled;
  /// Where the listing's inputs and outputs stand among the op's.
  std::vector<int> inputs{}, outputs{};
};

namespace {

std::vector<int> places_in(const std::vector<int>& list, const std::vector<int>& ids) {
  std::vector<int> places;
  places.reserve(ids.size());
  for (const int id : ids) places.push_back(static_cast<int>(std::ranges::find(list, id) - list.begin()));
  return places;
}

std::vector<Tensor> evaluate_node(const Node& node, FunctionRef<Tensor(int id)> elements, Context& context) {
  std::vector<Tensor> inputs;
  inputs.reserve(node.inputs.size());
  for (const int id : node.inputs) inputs.push_back(id < 0 ? Tensor() : elements(id));
  return evaluate(node.op, inputs, context);
}

}  // namespace

Part::Part(std::shared_ptr<Device> device, std::shared_ptr<Graph> body, Inputs inputs,
           const std::vector<int>& derived, bool may_fall_back)
    : device_(std::move(device)),
      body_(std::move(body)),
      derived_(derived_values(*body_, derived)),
      id_(device_->new_subgraph_id()),
      general_(*body_, types_for(inputs, nullptr), derived_, true, id_),
      general_key_(device_->has_cache() ? general_.digest(true) : ""),
      may_fall_back_(may_fall_back) {}

Types Part::types_for(Inputs in, Context* context) const {
  Types types(body_->value_count());
  for (int id = 0; id < body_->value_count(); ++id) {
    if (body_->is_constant(id)) types[id] = body_->type(id);
  }
  for (int i = 0; i < in.size(); ++i) {
    const int id = body_->parameters()[i];
    types[id] = derived_[id] ? in[i] : Type{in[i].dtype, in[i].shape};
    // The call's own tensor lies in the run's arena.
    if (context && derived_[id]) types[id].value = in[i].value.clone();
  }
  std::vector<const Type*> inputs;
  for (const Node& node : body_->nodes()) {
    inputs.clear();
    for (const int id : node.inputs) inputs.push_back(id < 0 ? &body_->type(id) : &types[id]);
    const bool is_derived = derived_[node.outputs[0]];
    try {
      Types outputs = is_derived ? propagate(node.op, inputs) : node.op.infer(Inputs(inputs));
      if (context && is_derived &&
          !std::ranges::all_of(outputs, [](const Type& t) { return t.value.defined(); })) {
        const auto tensors = evaluate_node(
            node, [&](int id) { return types[id].value; }, *context);
        std::ranges::transform(tensors, outputs.begin(), Type::of);
      }
      for (size_t i = 0; i < outputs.size(); ++i) {
        outputs[i].shape.count();  // Refuses a shape past the limit.
        types[node.outputs[i]] =
            is_derived ? std::move(outputs[i]) : Type{outputs[i].dtype, outputs[i].shape};
      }
    } catch (...) {
      rethrow_at(node.origin, Phase::run);
    }
  }
  return types;
}

Types Part::infer(Inputs in) const {
  const Types types = types_for(in, nullptr);
  Types results;
  for (const int id : body_->results()) results.push_back(types[id]);
  return results;
}

std::shared_ptr<const Part::Sized> Part::sized_for(const Call& call) const {
  Ints key;
  for (int i = 0; i < call.input_count(); ++i) {
    const Tensor& input = call.input(i);
    const Ints numbers =
        derived_[body_->parameters()[i]] ? to_ints(input) : Ints(input.shape().begin(), input.shape().end());
    key.insert(key.end(), numbers.begin(), numbers.end());
  }
  const auto suits = [&](const Sized& sized) { return sized.key == key; };
  if (auto kept = programs_.find(suits)) return kept;
  const auto compiling = compiling_.lock();
  if (auto kept = programs_.find(suits)) return kept;
  auto sized = compile(call, std::move(key));
  programs_.add(sized);
  return sized;
}

std::shared_ptr<const Part::Sized> Part::compile(const Call& call, Ints key) const {
  Types given;
  std::vector<const Type*> inputs;
  given.reserve(call.input_count());
  for (int i = 0; i < call.input_count(); ++i) inputs.push_back(&given.emplace_back(Type::of(call.input(i))));
  const Types types = types_for(Inputs(inputs), &call.context());
  auto sized = std::make_shared<Sized>(Sized{std::move(key)});
  for (const int id : body_->results()) sized->results.push_back(types[id]);
  sized->compiled = std::make_unique<Compiled>(
      device_, std::make_unique<Listing>(*body_, types, derived_, false, id_), general_, id_, general_key_);
  sized->inputs = places_in(body_->parameters(), general_.input_values());
  sized->outputs = places_in(body_->results(), general_.output_values());
  return sized;
}

void Part::run(const Call& call) const {
  const std::shared_ptr<const Sized> sized = sized_for(call);
  const Compiled& compiled = *sized->compiled;
  if (!compiled.is_ready()) {
    require<UnsupportedError>(may_fall_back_ || compiled.objection().empty(),
                              "the device \"{}\" does not take these shapes, and the CPU fallback is off: {}",
                              device_->name(), compiled.objection());
    return run_on_cpu(call);
  }
  for (int i = 0; i < call.output_count(); ++i) {
    const Type& result = sized->results[i];
    const Tensor& output = call.allocate(i, result.dtype, result.shape);
    if (result.value.defined()) copy_elements(result.value, output);
  }
  std::vector<const Tensor*> inputs, outputs;
  for (const int place : sized->inputs) inputs.push_back(&call.input(place));
  for (const int place : sized->outputs) outputs.push_back(&call.output(place));
  compiled.run(inputs, outputs);
}

void Part::run_on_cpu(const Call& call) const {
  // Only the ops that have no kernel change: they are expanded.
  passes::Rewriter rewriter(*body_, nullptr);
  const passes::GraphPointer graph = rewriter.finish([&](size_t, const Node& node) {
    rewriter.replace(node, rewriter.copy(node, rewriter(node.inputs), [](Graph&) { return nullptr; }));
  });
  std::vector<Tensor> values(graph->value_count());
  // A value is freed by its last reader.
  std::vector<int> reads(values.size());
  for (int i = 0; i < call.input_count(); ++i) values[graph->parameters()[i]] = call.input(i);
  for (const int id : graph->results()) ++reads[id];
  for (const Node& node : graph->nodes()) {
    for (const int id : node.inputs) {
      if (id >= 0) ++reads[id];
    }
  }
  const auto take = [&](int id) {
    return graph->is_constant(id) ? graph->type(id).value
           : --reads[id] > 0      ? values[id]
                                  : std::move(values[id]);
  };
  for (const Node& node : graph->nodes()) {
    call.context().check_interrupt();
    try {
      const std::vector<Tensor> outputs = evaluate_node(node, take, call.context());
      for (size_t i = 0; i < outputs.size(); ++i) values[node.outputs[i]] = outputs[i];
    } catch (...) {
      rethrow_at(node.origin, Phase::run);
    }
  }
  for (int i = 0; i < call.output_count(); ++i) {
    const Tensor result = take(graph->results()[i]);
    copy_elements(result, call.allocate(i, result.dtype(), result.shape()));
  }
}

}  // namespace sampan::devices
