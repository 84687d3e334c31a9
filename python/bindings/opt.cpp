// `sampan.opt`.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"
#include "formats/native/op_table.h"
#include "optimize/optimize.h"

namespace sampan::python {
namespace {

nb::object fields_of(const optimize::Report& report) {
  nb::list layers;
  for (const optimize::LayerReport& layer : report.layers) {
    layers.append(nb::make_tuple(to_str(layer.origin), layer.kind, layer.why_float, layer.work,
                                 layer.input_error, layer.weight_error, layer.effect));
  }
  return nb::make_tuple(layers, report.int8_work, report.error, to_str(to_string(report)));
}

/// `asked` has the fields of a Recipe, by name. Returns the warnings, and the report's fields or None.
nb::tuple opt(nb::handle model, nb::handle output, const nb::kwargs& asked) {
  const std::filesystem::path from = to_path(model), to = to_path(output);
  optimize::Recipe recipe{.int8 = nb::cast<bool>(asked["int8"]),
                          .tolerance = nb::cast<std::optional<double>>(asked["tolerance"]),
                          .weights = from_str(asked["weights"]),
                          .sparse = nb::cast<bool>(asked["sparse"]),
                          .settings = to_path(asked["settings"]),
                          .threads = nb::cast<int>(asked["threads"])};
  if (!asked["samples"].is_none()) recipe.samples = to_samples(asked["samples"]);
  // Python's turn here is also when Ctrl-C takes effect.
  recipe.progress = [show = nb::object(asked["progress"])](std::string_view stage, size_t done,
                                                           size_t total) {
    const nb::gil_scoped_acquire locked;
    show(to_str(stage), done, total);
  };
  optimize::Outcome outcome;
  {
    const WithoutGil unlocked;
    outcome = optimize::convert(from, to, recipe);
  }
  nb::list warnings;
  for (const std::string& warning : outcome.warnings) warnings.append(to_str(warning));
  return nb::make_tuple(warnings, outcome.report ? fields_of(*outcome.report) : nb::none());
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
  module.def("opt", opt);
  module.def("stored_ops", formats::native::describe_stored_ops);
}

}  // namespace sampan::python
