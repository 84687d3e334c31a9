#include "bindings.h"
#include "optimize/optimize.h"

namespace sampan::python {
namespace {

using optimize::Recipe;

void opt(nb::handle model, nb::handle output, const Recipe& recipe) {
  const std::filesystem::path from = to_path(model), to = to_path(output);
  const WithoutGil unlocked;
  optimize::convert(from, to, recipe);
}

}  // namespace

void bind_opt(nb::module_& module) {
  nb::class_<Recipe>(module, "Recipe").def(nb::init<>()).def_rw("sparse", &Recipe::sparse);
  module.def("opt", opt);
}

}  // namespace sampan::python
