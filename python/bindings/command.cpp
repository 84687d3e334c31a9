#include "bindings.h"
#include "cli/cli.h"

namespace sampan::python {
namespace {

/// An argument as Python's own `sys.argv` has it.
nb::object as_typed(const std::string& argument) {
  return nb::module_::import_("os").attr("fsdecode")(nb::bytes(argument.c_str()));
}

int run_ocr(const cli::OcrRequest& request) {
  using namespace nb::literals;
  const auto given = [](const std::string& flag) { return flag.empty() ? nb::none() : as_typed(flag); };
  try {
    nb::list images;
    for (const std::string& image : request.images) images.append(as_typed(image));
    const nb::object run = nb::module_::import_("sampan._ocr_command").attr("run");
    return nb::cast<int>(run(images, request.json, given(request.draw), Options(request.options),
                             "det"_a = given(request.det), "rec"_a = given(request.rec),
                             "cls"_a = given(request.cls), "dictionary"_a = given(request.dictionary)));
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
  host.ocr = run_ocr;
  return cli::main(arguments, host);
}

}  // namespace

void bind_command(nb::module_& module) { module.def("run_command", run_command); }

}  // namespace sampan::python
