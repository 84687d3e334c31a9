#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"
#include "formats/native/op_table.h"
#include "optimize/optimize.h"

namespace sampan::python {
namespace {

using optimize::Recipe;

/// Returns the warning.
std::string opt(nb::handle model, nb::handle output, const Recipe& recipe) {
  const std::filesystem::path from = to_path(model), to = to_path(output);
  const WithoutGil unlocked;
  return optimize::convert(from, to, recipe).warning;
}

}  // namespace

void bind_opt(nb::module_& module) {
  nb::class_<Recipe>(module, "Recipe").def(nb::init<>()).def_rw("sparse", &Recipe::sparse);
  module.def("opt", opt);
  module.def("stored_ops", formats::native::describe_stored_ops);
}

}  // namespace sampan::python
