// The `sampan` command with Python as its host, which finds models on the hub and decodes pictures.
#include "cli/command.h"
#include "bindings.h"

namespace sampan::python {
namespace {

/// An argument as Python's own `sys.argv` has it.
nb::object as_typed(const std::string& argument) {
  return nb::module_::import_("os").attr("fsdecode")(nb::bytes(argument.c_str()));
}

/// Turns a Python exception into an Error or a Misuse with its message, so that the command prints no
/// traceback.
template <class Work>
auto in_python(const Work& work) -> decltype(work()) {
  try {
    return work();
  } catch (const nb::python_error& error) {
    const std::string message = from_str(nb::str(error.value()));
    if (error.matches(nb::module_::import_("sampan._errors").attr("Misuse"))) throw cli::Misuse(message);
    throw Error(message);
  }
}

int run_on_pictures(const cli::PictureRequest& request) {
  const auto to_object = []<class T>(const T& value) -> nb::object {
    if constexpr (std::is_same_v<T, std::string>) {
      return value.empty() ? nb::none() : as_typed(value);
    } else {
      return nb::cast(value);
    }
  };
  return in_python([&] {
    nb::list images;
    for (const std::string& image : request.images) images.append(as_typed(image));
    const nb::dict flags;
    for (const auto& [name, value] : request.flags) flags[name.c_str()] = std::visit(to_object, value);
    const nb::object run = nb::module_::import_("sampan._commands").attr("run");
    return nb::cast<int>(run(request.command.c_str(), images, Options(request.options), flags));
  });
}

optimize::Samples find_samples(const std::string& model, const std::string& folder,
                               const std::string& settings) {
  return in_python([&] {
    const nb::object find = nb::module_::import_("sampan._optimize._calibration").attr("sources");
    return to_samples(find(as_typed(model), as_typed(folder), as_typed(settings)));
  });
}

/// `locate` takes what the user typed for a model and returns its path.
int run_command(const nb::list& typed, const nb::callable& locate) {
  std::vector<std::string> arguments;
  for (const nb::handle argument : typed) arguments.push_back(to_path(argument).string());
  const auto find_model = [&](const std::string& name) {
    return in_python([&] { return to_path(locate(as_typed(name))).string(); });
  };
  return cli::main(arguments, {.locate = find_model, .pictures = run_on_pictures, .samples = find_samples});
}

}  // namespace

void bind_command(nb::module_& module) { module.def("run_command", run_command); }

}  // namespace sampan::python
