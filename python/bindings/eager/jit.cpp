// What `sampan.jit` needs: tracing to files, and running files op by op.
#include "eager/eager.h"
#include "eager/replay.h"
#include "formats/read.h"
#include "formats/write.h"
#include "formats/write/document.h"

namespace sampan::python {
namespace {

/// Gives this thread a trace for as long as it lives.
class Tracing {
 public:
  explicit Tracing(const std::shared_ptr<Graph>& graph) {
    require(!settings().trace, "jit.save cannot be called while a model is traced");
    settings().trace = graph;
  }
  Tracing(const Tracing&) = delete;
  Tracing& operator=(const Tracing&) = delete;
  ~Tracing() { settings().trace = nullptr; }
};

std::vector<Var> variables_of(nb::handle items, std::string_view what) {
  std::vector<Var> variables;
  for (const nb::handle item : items) {
    variables.push_back(to_variable(item.ptr()));
    if (!variables.back()) fail("{} must be a tensor or an array, not {}", what, describe(item.ptr()));
  }
  return variables;
}

/// `spec` is a tuple of a name, sizes, and a tensor of the dtype.
Port port_of(nb::handle spec) {
  Port port{from_str(spec[0]), variables_of(nb::make_tuple(spec[2]), "a sample")[0]->type.dtype};
  for (const nb::handle size : spec[1]) port.shape.push_back(nb::cast<int64_t>(size));
  port.shape.count();  // Refuses a shape past the limit.
  return port;
}

/// Finds the constants that the tensors of `state` have become, and names them by its keys.
void name_weights(Network& network, const nb::dict& state) {
  using formats::writing::identity_of;
  std::map<Ints, std::string> names;
  for (const auto [name, tensor] : state) {
    if (is_tensor(tensor.ptr())) names.emplace(identity_of(var_of(tensor.ptr())->data()), from_str(name));
  }
  Graph& graph = *network.graph;
  for (int id = 0; id < graph.value_count(); ++id) {
    const auto found = graph.is_constant(id) ? names.find(identity_of(graph.type(id).value)) : names.end();
    if (found == names.end()) continue;
    graph.set_name(graph.value(id), found->second);
    network.weights.push_back(id);
  }
}

/// `function` takes a list of tensors and gives one.
void save_trace(nb::handle function, const nb::list& specs, const nb::dict& state, nb::handle prefix) {
  Network network{.graph = std::make_shared<Graph>()};
  {
    const Tracing tracing(network.graph);
    eager::Session session(settings());
    nb::list inputs;
    for (const nb::handle spec : specs) {
      const Port& port = network.inputs.emplace_back(port_of(spec));
      inputs.append(nb::steal(wrap(session.leave(network.graph->add_parameter({port.dtype, port.shape})))));
    }
    for (const Var& output : variables_of(function(inputs), "an output")) {
      const Value result = session.enter(output);
      network.graph->add_result(result);
      network.outputs.push_back(
          {text("fetch_name_{}", network.outputs.size()), result.dtype(), result.shape()});
    }
  }
  name_weights(network, state);
  formats::write(network, to_path(prefix));
}

nb::list list_inputs(const eager::Replay& replay) {
  nb::list inputs;
  for (const Port& port : replay.inputs()) {
    nb::list sizes;
    for (const int64_t size : port.shape) sizes.append(size);
    const std::string dtype = to_string(port.dtype);
    inputs.append(nb::make_tuple(sizes, to_str(dtype), to_str(port.name)));
  }
  return inputs;
}

nb::list list_weights(const eager::Replay& replay) {
  nb::list weights;
  for (const eager::Replay::Weight& weight : replay.weights())
    weights.append(nb::make_tuple(to_str(weight.name), nb::steal(wrap(eager::variable(weight.elements))),
                                  weight.is_trainable));
  return weights;
}

nb::list run(const eager::Replay& replay, const nb::list& inputs, const nb::list& weights) {
  nb::list outputs;
  for (const Var& output :
       replay.run(settings(), variables_of(inputs, "an input"), variables_of(weights, "a weight")))
    outputs.append(nb::steal(wrap(output)));
  return outputs;
}

}  // namespace

void bind_jit(nb::module_& module) {
  module.def("save_trace", save_trace);
  module.def("load_replay", [](nb::handle path) { return eager::Replay(formats::read(to_path(path))); });
  nb::class_<eager::Replay>(module, "Replay")
      .def("inputs", list_inputs)
      .def("weights", list_weights)
      .def("run", run);
}

}  // namespace sampan::python
