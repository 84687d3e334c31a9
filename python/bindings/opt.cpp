#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"
#include "formats/native/op_table.h"
#include "optimize/optimize.h"

namespace sampan::python {
namespace {

using optimize::Recipe;

void ask_for_int8(Recipe& recipe, nb::handle sources, std::optional<double> tolerance,
                  const nb::callable& progress) {
  optimize::Int8& int8 = recipe.int8.emplace();
  if (!sources.is_none()) int8.samples = to_samples(sources);
  int8.tolerance = tolerance;
  // Python's turn here is also when Ctrl-C takes effect.
  int8.progress = [progress](std::string_view stage, size_t done, size_t total) {
    const nb::gil_scoped_acquire locked;
    progress(to_str(stage), done, total);
  };
}

nb::object fields_of(const optimize::Report& report) {
  nb::list layers;
  for (const optimize::LayerReport& layer : report.layers) {
    layers.append(nb::make_tuple(to_str(layer.name), layer.kind, layer.why_float, layer.work,
                                 layer.input_error, layer.weight_error, layer.effect));
  }
  return nb::make_tuple(layers, report.int8_work, report.error, to_str(to_string(report)));
}

/// Returns the warning, and the report's fields or None.
nb::tuple opt(nb::handle model, nb::handle output, const Recipe& recipe) {
  const std::filesystem::path from = to_path(model), to = to_path(output);
  optimize::Outcome outcome;
  {
    const WithoutGil unlocked;
    outcome = optimize::convert(from, to, recipe);
  }
  return nb::make_tuple(to_str(outcome.warning), outcome.report ? fields_of(*outcome.report) : nb::none());
}

std::vector<optimize::Sample> read_source(nb::handle read, size_t source) {
  const nb::gil_scoped_acquire locked;
  try {
    std::vector<optimize::Sample> samples;
    for (const nb::handle arrays : read(source)) {
      optimize::Sample& sample = samples.emplace_back();
      for (const auto [name, array] : nb::borrow<nb::dict>(arrays))
        sample.push_back({from_str(name), to_tensor(array).clone()});
    }
    return samples;
  } catch (const nb::python_error& error) {
    if (!error.matches(nb::module_::import_("sampan._errors").attr("Error"))) throw;
    throw InputError(from_str(nb::str(error.value())));
  }
}

}  // namespace

optimize::Samples to_samples(nb::handle sources) {
  optimize::Samples samples;
  for (const nb::handle name : sources.attr("names")) samples.names.push_back(from_str(name));
  samples.read = [read = nb::object(sources.attr("read"))](size_t source) {
    return read_source(read, source);
  };
  return samples;
}

void bind_opt(nb::module_& module) {
  nb::class_<Recipe>(module, "Recipe")
      .def(nb::init<>())
      .def_rw("sparse", &Recipe::sparse)
      .def_rw("weights", &Recipe::weights)
      .def_rw("threads", &Recipe::threads)
      .def("quantize", ask_for_int8, nb::arg().none(), nb::arg().none(), nb::arg());
  module.def("opt", opt);
  module.def("stored_ops", formats::native::describe_stored_ops);
}

}  // namespace sampan::python
