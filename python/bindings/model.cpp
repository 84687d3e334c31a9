#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"

namespace sampan::python {
namespace {

using Bytes = nb::ndarray<const uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

std::span<const std::byte> span_of(const Bytes& bytes) {
  return std::as_bytes(std::span(bytes.data(), bytes.size()));
}

Model load_path(nb::handle name, const Options& options) {
  const std::filesystem::path path = to_path(name);
  const WithoutGil unlocked;
  return Model::load(path, options);
}

Model load_bytes(const Bytes& graph, const Bytes& weights, const Options& options) {
  const WithoutGil unlocked;
  return Model::load(span_of(graph), span_of(weights), options);
}

nb::list describe(const std::vector<TensorInfo>& tensors) {
  nb::list described;
  for (const TensorInfo& info : tensors) {
    const std::vector<int64_t> shape(info.shape.begin(), info.shape.end());
    described.append(nb::make_tuple(to_str(info.name), shape, to_string(info.dtype)));
  }
  return described;
}

/// `feed` holds a tuple of name, array and offsets for each input.
nb::list run(const Model& model, const nb::list& feed) {
  std::vector<Input> inputs;
  for (const nb::handle item : feed) {
    const auto fields = nb::borrow<nb::tuple>(item);
    inputs.push_back({from_str(fields[0]), to_tensor(fields[1]), nb::cast<Lod>(fields[2])});
  }
  std::vector<Tensor> outputs;
  {
    WithoutGil unlocked;
    outputs = model.run(inputs, unlocked.interruptible());
  }
  nb::list arrays;
  for (Tensor& output : outputs) arrays.append(to_array(std::move(output)));
  return arrays;
}

nb::dict placement(const Model& model) {
  nb::dict counts;
  for (const auto& [device, count] : model.placement()) counts[to_str(device)] = count;
  return counts;
}

void release_scratch(const Model& model) {
  const WithoutGil unlocked;
  model.release_scratch();
}

}  // namespace

void bind_model(nb::module_& module) {
  nb::class_<Options>(module, "Options")
      .def(nb::init<>())
      .def_rw("threads", &Options::threads)
      .def_rw("memory_limit", &Options::memory_limit)
      .def_rw("precision", &Options::precision)
      .def_rw("isa", &Options::isa)
      .def_rw("device", &Options::device)
      .def_rw("optimize", &Options::optimize);
  nb::class_<Model>(module, "Model")
      .def("inputs", [](const Model& model) { return describe(model.inputs()); })
      .def("outputs", [](const Model& model) { return describe(model.outputs()); })
      .def("run", run)
      .def("isa", &Model::isa)
      .def("threads", &Model::threads)
      .def("placement", placement)
      .def("release_scratch", release_scratch);
  module.def("load_path", load_path);
  module.def("load_bytes", load_bytes);
}

}  // namespace sampan::python
