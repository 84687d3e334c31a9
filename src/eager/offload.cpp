#include "eager/offload.h"

#include <algorithm>

#include "devices/digest.h"
#include "devices/offer.h"
#include "ops/nn/linear.h"

namespace sampan::eager {
namespace {

bool is_layer(const Op& op) {
  constexpr std::string_view names[] = {"conv",
                                        "conv_transpose",
                                        "filter_gradient",
                                        "matmul",
                                        "linear",
                                        "pool",
                                        "pool_gradient",
                                        "batch_norm",
                                        "batch_norm_gradient",
                                        "response_norm",
                                        "response_norm_gradient"};
  return std::ranges::count(names, op.name()) > 0;
}

std::string key_of(const Op& op, const Types& inputs, const Call& call) {
  std::vector<const Type*> in;
  Types out;
  devices::Digest digest;
  for (const Type& type : inputs) {
    in.push_back(&type);
    digest.add_number(type.present ? static_cast<int>(type.dtype) : -1)
        .add_all(type.shape.begin(), type.rank());
  }
  for (int i = 0; i < call.output_count(); ++i) out.push_back(Type::of(call.output(i)));
  devices::describe(op, Inputs(in), out).add_to(digest);
  return digest.add(op.name()).add_all(out[0].shape.begin(), out[0].rank()).hex();
}

}  // namespace

std::shared_ptr<Offload> Offload::open(const std::string& device, int threads) {
  devices::Devices devices = devices::open_devices({.device = device}, threads);
  return devices.empty() ? nullptr : std::make_shared<Offload>(device, std::move(devices));
}

Offload::Program Offload::compile(const Op& op, const Types& inputs) const {
  Graph graph;
  Values values;
  for (const Type& type : inputs) {
    // A list of sizes shapes the op itself.
    values.push_back(!type.present          ? Value{}
                     : is_float(type.dtype) ? graph.add_parameter(type)
                                            : graph.constant(type.value.clone()));
  }
  for (const Value result : op.as<Linear>() ? op.expand(values) : graph.apply(op, values))
    graph.add_result(result);
  Types types;
  for (int id = 0; id < graph.value_count(); ++id) types.push_back(graph.type(id));
  for (const auto& device : devices_) {
    if (std::ranges::any_of(graph.nodes(),
                            [&](const Node& node) { return devices::ask(*device, graph, node).has_value(); }))
      continue;
    const uint64_t id = device->new_subgraph_id();
    auto listing =
        std::make_unique<devices::Listing>(graph, types, devices::derived_values(graph), false, id);
    const devices::Listing& general = *listing;
    Program program = std::make_unique<devices::Compiled>(device, std::move(listing), general, id, "");
    if (program->is_ready()) return program;
  }
  return nullptr;
}

bool Offload::run(const Op& op, const Call& call) {
  if (!is_layer(op)) return false;
  Types types;
  for (int i = 0; i < call.input_count(); ++i) types.push_back(Type::of(call.input(i)));
  const std::string key = key_of(op, types, call);
  const auto found = std::ranges::find(
      programs_, key, [](const auto& entry) -> const auto& { return entry.first; });
  if (found != programs_.end()) {
    programs_.splice(programs_.begin(), programs_, found);
  } else {
    programs_.emplace_front(key, compile(op, types));
    if (programs_.size() > kept_programs) programs_.pop_back();
  }
  const Program& program = programs_.front().second;
  if (!program) return false;

  std::erase_if(types, [](const Type& type) { return !type.present; });
  std::vector<const Tensor*> inputs, outputs;
  // The graph's first values are the inputs that are present, in order.
  for (const int id : program->listing().input_values())
    inputs.push_back(&(types[id].value = types[id].value.dense()));
  for (int i = 0; i < call.output_count(); ++i) outputs.push_back(&call.output(i));
  program->run(inputs, outputs);
  return true;
}

}  // namespace sampan::eager
