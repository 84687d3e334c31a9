#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <sampan/device_cache.h>

#include "bindings.h"
#include "formats/read.h"
#include "runtime/engine.h"
#include "runtime/precision.h"

namespace sampan::python {
namespace {

using Bytes = nb::ndarray<const uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

std::span<const std::byte> span_of(const Bytes& bytes) {
  return std::as_bytes(std::span(bytes.data(), bytes.size()));
}

Model load_path(nb::handle name, const Options& options, bool with_offsets) {
  const std::filesystem::path path = to_path(name);
  const WithoutGil unlocked;
  return Engine::make_model(formats::read(path, with_offsets), options);
}

Model load_bytes(const Bytes& graph, const Bytes& weights, const Options& options, bool with_offsets) {
  const WithoutGil unlocked;
  return Engine::make_model(formats::read(span_of(graph), span_of(weights), with_offsets), options);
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

nb::list placed_ops(const Model& model) {
  nb::list all;
  for (const PlacedOp& op : model.placed_ops())
    all.append(nb::make_tuple(op.op, to_str(op.origin), to_str(op.device), op.subgraph, to_str(op.reason)));
  return all;
}

void set_devices(Options& options, nb::handle device, const nb::dict& own_options, const nb::list& cpu_ops,
                 nb::handle cache_dir) {
  options.device = from_str(device);
  for (const auto [name, value] : own_options) options.device_options[from_str(name)] = from_str(value);
  for (const nb::handle name : cpu_ops) options.cpu_ops.push_back(from_str(name));
  options.cache_dir = to_path(cache_dir);
}

/// Models share the cache, and may let go of it without the GIL.
struct SharedCache {
  explicit SharedCache(const nb::bytes& saved)
      : cache(std::make_shared<DeviceCache>(std::as_bytes(std::span(saved.c_str(), saved.size())))) {}

  nb::bytes to_bytes() const {
    const std::vector<std::byte> bytes = cache->bytes();
    return nb::bytes(bytes.data(), bytes.size());
  }

  std::shared_ptr<DeviceCache> cache;
};

void release_scratch(const Model& model) {
  const WithoutGil unlocked;
  model.release_scratch();
}

}  // namespace

void bind_model(nb::module_& module) {
  nb::class_<SharedCache>(module, "DeviceCache")
      .def(nb::init<nb::bytes>())
      .def("to_bytes", &SharedCache::to_bytes);
  nb::class_<Options>(module, "Options")
      .def(nb::init<>())
      .def_rw("threads", &Options::threads)
      .def_rw("memory_limit", &Options::memory_limit)
      .def_rw("precision", &Options::precision)
      .def("precision_notice", &precision_notice)
      .def_rw("isa", &Options::isa)
      .def_rw("cores", &Options::cores)
      .def_rw("cpu_fallback", &Options::cpu_fallback)
      .def("set_devices", set_devices)
      .def("set_cache", [](Options& options, const SharedCache& shared) { options.cache = shared.cache; })
      .def_rw("optimize", &Options::optimize);
  nb::class_<Model>(module, "Model")
      .def("inputs", [](const Model& model) { return describe(model.inputs()); })
      .def("outputs", [](const Model& model) { return describe(model.outputs()); })
      .def("lod_levels", [](const Model& model, size_t input) { return Engine::of(model).lod_levels(input); })
      .def("run", run)
      .def("isa", &Model::isa)
      .def("precision", &Model::precision)
      .def("threads", &Model::threads)
      .def("placed_ops", placed_ops)
      .def("release_scratch", release_scratch);
  module.attr("offsets_output") = nb::str(formats::offsets_output.data(), formats::offsets_output.size());
  module.def("load_path", load_path, nb::arg(), nb::arg(), nb::arg("with_offsets") = false);
  module.def("load_bytes", load_bytes, nb::arg(), nb::arg(), nb::arg(), nb::arg("with_offsets") = false);
}

}  // namespace sampan::python
