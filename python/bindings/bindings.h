// What the files of the extension module `sampan._native` share. The Python package checks and converts
// users' arguments; these bindings only carry them across.
#pragma once

#include <nanobind/nanobind.h>
#include <sampan/model.h>

namespace sampan::optimize {
struct Samples;
}

namespace sampan::python {

namespace nb = nanobind;

void bind_model(nb::module_& module);
void bind_opt(nb::module_& module);
void bind_ocr(nb::module_& module);
void bind_tasks(nb::module_& module);
void bind_command(nb::module_& module);
void bind_eager(nb::module_& module);

/// Sets Python's error to the counterpart of a Sampan error, and rethrows anything else.
void translate(const std::exception_ptr& thrown, void* payload = nullptr);

/// A view of a NumPy array in the machine's byte order, whose strides are whole elements. The caller keeps
/// the array alive.
Tensor to_tensor(nb::handle array);
/// A NumPy array that takes over a dense tensor's memory.
nb::object to_array(Tensor tensor);

/// Names in models, like paths, need not be UTF-8: other bytes cross as surrogates, and come back intact.
nb::str to_str(std::string_view bytes);
std::string from_str(nb::handle str);
/// Takes a str, bytes or a path object.
std::filesystem::path to_path(nb::handle path);

/// Samples that a `sampan._optimize._calibration.Sources` reads.
optimize::Samples to_samples(nb::handle sources);

/// Lets other Python threads run for as long as it lives.
class WithoutGil {
 public:
  WithoutGil() : state_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() { take_gil(); }

  /// Options under which Ctrl-C stops a run. The Interrupted that follows reaches Python as whatever the
  /// signal's handler raised.
  RunOptions interruptible();

 private:
  void take_gil();

  PyThreadState* state_;
};

}  // namespace sampan::python
