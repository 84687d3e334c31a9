#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cstring>

#include "bindings.h"
#include "core/cores.h"
#include "formats/translate.h"

namespace sampan::python {
namespace {

void set_error(const char* type, const char* message) {
  // What a signal's handler raised to stop the run is what the caller should see.
  if (PyErr_Occurred() != nullptr) return;
  // A message may quote bytes of a damaged file.
  const nb::object readable = nb::steal(
      PyUnicode_DecodeUTF8(message, static_cast<Py_ssize_t>(std::strlen(message)), "backslashreplace"));
  const nb::object error = nb::module_::import_("sampan._errors").attr(type);
  PyErr_SetObject(error.ptr(), readable.ptr());
}

}  // namespace

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const ModelError& error) {
    set_error("ModelError", error.what());
  } catch (const UnsupportedError& error) {
    set_error("UnsupportedError", error.what());
  } catch (const InputError& error) {
    set_error("InputError", error.what());
  } catch (const MemoryError& error) {
    set_error("MemoryError", error.what());
  } catch (const Error& error) {
    set_error("Error", error.what());
  } catch (const std::bad_alloc&) {
    set_error("MemoryError", "the system has no more memory to give");
  }
}

}  // namespace sampan::python

NB_MODULE(_native, module) {
  using namespace sampan::python;
  // Models that daemon threads still hold at exit are not leaks.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  module.attr("version") = SAMPAN_VERSION;
  module.def("supported_ops", [] {
    using sampan::formats::Dialect;
    return nb::make_tuple(supported_ops(Dialect::legacy), supported_ops(Dialect::pir));
  });
  module.def("available_cores", sampan::available_cores);
  bind_model(module);
  bind_opt(module);
  bind_ocr(module);
  bind_tasks(module);
  bind_command(module);
  bind_eager(module);
}
