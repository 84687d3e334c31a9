#include "eager/eager.h"

#include "eager/offload.h"

namespace sampan::python {
namespace {

/// The tensor type with its methods, and the functions by name.
nb::tuple start_eager() {
  const nb::handle type(reinterpret_cast<PyObject*>(tensor_type()));
  nb::dict functions;
  for (const eager::Function* function : eager::all_functions()) {
    const nb::object plain = make_function(*function, false);
    functions[plain.attr("__name__")] = plain;
    if (function->flags != eager::Function::plain) nb::setattr(type, plain.attr("__name__"), plain);
    if (function->flags != eager::Function::in_place) continue;
    const nb::object in_place = make_function(*function, true);
    nb::setattr(type, in_place.attr("__name__"), in_place);
  }
  return nb::make_tuple(type, functions);
}

}  // namespace

eager::Settings& settings() {
  eager::Settings& current = eager::Settings::current();
  current.around_long_work = [](FunctionRef<void()> work) {
    const WithoutGil released;
    work();
  };
  return current;
}

void set_python_error(std::string_view place) noexcept {
  try {
    try {
      rethrow_at(place, Phase::run);
    } catch (...) {
      translate(std::current_exception());
    }
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
}

void bind_eager(nb::module_& module) {
  bind_jit(module);
  module.def("start_eager", start_eager);
  module.def("share_array", [](nb::handle array) { return nb::steal(wrap(share_buffer(array.ptr()))); });
  module.def("is_recording", [] { return settings().records; });
  module.def("set_recording", [](bool records) { settings().records = records; });
  module.def("eager_threads", [] { return settings().context().threads(); });
  module.def("set_eager_threads", [](int threads) { settings().set_threads(threads); });
  module.def("eager_device", [] { return to_str(settings().offload ? settings().offload->name() : "cpu"); });
  module.def("set_eager_device", [](nb::handle device) {
    settings().offload = eager::Offload::open(from_str(device), settings().context().threads());
  });
  module.def("set_seed", [](uint64_t seed) { settings().set_seed(seed); });
}

}  // namespace sampan::python
