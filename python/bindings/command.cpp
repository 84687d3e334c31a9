#include "bindings.h"
#include "cli/cli.h"

namespace sampan::python {
namespace {

/// An argument as Python's own `sys.argv` has it.
nb::object as_typed(const std::string& argument) {
  return nb::module_::import_("os").attr("fsdecode")(nb::bytes(argument.c_str()));
}

int run_on_pictures(const cli::PictureRequest& request) {
  const auto to_object = []<class T>(const T& value) -> nb::object {
    if constexpr (std::is_same_v<T, std::string>) {
      return value.empty() ? nb::none() : as_typed(value);
    } else {
      return nb::cast(value);
    }
  };
  try {
    nb::list images;
    for (const std::string& image : request.images) images.append(as_typed(image));
    const nb::dict flags;
    for (const auto& [name, value] : request.flags) flags[name.c_str()] = std::visit(to_object, value);
    const nb::object run = nb::module_::import_("sampan._commands").attr("run");
    return nb::cast<int>(run(request.command.c_str(), images, Options(request.options), flags));
  } catch (const nb::python_error& error) {
    throw Error(from_str(nb::str(error.value())));
  }
}

optimize::Samples find_samples(const std::string& model, const std::string& folder,
                               const std::string& settings) {
  try {
    const nb::object find = nb::module_::import_("sampan._optimize._calibration").attr("sources");
    return to_samples(find(as_typed(model), as_typed(folder), as_typed(settings)));
  } catch (const nb::python_error& error) {
    throw Error(from_str(nb::str(error.value())));
  }
}

/// `locate` takes what the user typed for a model and returns its path.
int run_command(const nb::list& typed, const nb::callable& locate) {
  std::vector<std::string> arguments;
  for (const nb::handle argument : typed) arguments.push_back(to_path(argument).string());
  cli::Host host;
  host.locate = [&](const std::string& name) {
    try {
      return to_path(locate(as_typed(name))).string();
    } catch (const nb::python_error& error) {
      throw Error(from_str(nb::str(error.value())));
    }
  };
  host.pictures = run_on_pictures;
  host.samples = find_samples;
  return cli::main(arguments, host);
}

}  // namespace

void bind_command(nb::module_& module) { module.def("run_command", run_command); }

}  // namespace sampan::python
