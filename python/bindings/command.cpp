#include "bindings.h"
#include "cli/cli.h"

namespace sampan::python {
namespace {

/// `locate` takes what the user typed for a model and returns its path.
int run_command(const nb::list& typed, const nb::callable& locate) {
  std::vector<std::string> arguments;
  for (const nb::handle argument : typed) arguments.push_back(to_path(argument).string());
  cli::Host host;
  host.locate = [&](const std::string& name) {
    try {
      return to_path(locate(nb::module_::import_("os").attr("fsdecode")(nb::bytes(name.c_str())))).string();
    } catch (const nb::python_error& error) {
      throw Error(from_str(nb::str(error.value())));
    }
  };
  return cli::main(arguments, host);
}

}  // namespace

void bind_command(nb::module_& module) { module.def("run_command", run_command); }

}  // namespace sampan::python
