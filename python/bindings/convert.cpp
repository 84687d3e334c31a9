#include <nanobind/ndarray.h>

#include <chrono>
#include <thread>

#include "bindings.h"
#include "core/error.h"

namespace sampan::python {
namespace {

DType dtype_of_buffer(const Py_buffer& view) {
  const std::string_view format = view.format;
  switch (format.back()) {
    case '?': return DType::boolean;
    case 'b': return DType::i8;
    case 'B': return DType::u8;
    case 'h': return DType::i16;
    case 'H': return DType::bf16;
    case 'i':
    case 'l':
    case 'q': return view.itemsize == 4 ? DType::i32 : DType::i64;
    case 'e': return DType::f16;
    case 'f': return DType::f32;
    case 'd': return DType::f64;
    default: fail("an array has the unknown element format \"{}\"", format);
  }
}

nb::dlpack::dtype numpy_dtype(DType dtype) {
  using Code = nb::dlpack::dtype_code;
  Code code = Code::Int;
  if (dtype == DType::boolean) code = Code::Bool;
  if (dtype == DType::f16 || dtype == DType::f32 || dtype == DType::f64) code = Code::Float;
  // NumPy has no bfloat16. Like Paddle, we hand over its bits as uint16.
  if (dtype == DType::u8 || dtype == DType::bf16) code = Code::UInt;
  return {static_cast<uint8_t>(code), static_cast<uint8_t>(8 * size_of(dtype)), 1};
}

nb::object checked(PyObject* result) {
  if (result == nullptr) nb::raise_python_error();
  return nb::steal(result);
}

std::string contents(nb::handle bytes) {
  const auto object = nb::borrow<nb::bytes>(bytes);
  return {object.c_str(), object.size()};
}

}  // namespace

Tensor to_tensor(nb::handle array) {
  Py_buffer view;
  if (PyObject_GetBuffer(array.ptr(), &view, PyBUF_RECORDS_RO) != 0) nb::raise_python_error();
  const std::unique_ptr<Py_buffer, void (*)(Py_buffer*)> release(&view, PyBuffer_Release);
  require(view.ndim <= Shape::max_rank, "an array has {} axes, and the limit is {}", view.ndim,
          Shape::max_rank);
  Shape shape, strides;
  for (int axis = 0; axis < view.ndim; ++axis) {
    shape.push_back(view.shape[axis]);
    strides.push_back(view.strides[axis] / view.itemsize);
  }
  return Tensor::borrow(dtype_of_buffer(view), shape, view.buf).strided(shape, strides);
}

nb::object to_array(Tensor tensor) {
  const std::vector<size_t> shape(tensor.shape().begin(), tensor.shape().end());
  auto held = std::make_unique<Tensor>(std::move(tensor));
  const nb::capsule owner(held.get(), [](void* pointer) noexcept { delete static_cast<Tensor*>(pointer); });
  Tensor* kept = held.release();
  // An empty tensor may have no address, and NumPy wants one.
  void* data = kept->raw() != nullptr ? kept->raw() : kept;
  return nb::ndarray<nb::numpy>(data, shape.size(), shape.data(), owner, nullptr, numpy_dtype(kept->dtype()))
      .cast();
}

nb::str to_str(std::string_view bytes) {
  return nb::borrow<nb::str>(
      checked(PyUnicode_DecodeUTF8(bytes.data(), static_cast<Py_ssize_t>(bytes.size()), "surrogateescape")));
}

std::string from_str(nb::handle str) {
  return contents(checked(PyUnicode_AsEncodedString(str.ptr(), "utf-8", "surrogateescape")));
}

std::filesystem::path to_path(nb::handle path) {
  const std::string bytes = contents(nb::module_::import_("os").attr("fsencode")(path));
  require(bytes.find('\0') == std::string::npos, "a path cannot hold a NUL character");
  return bytes;
}

void WithoutGil::take_gil() {
  try {
    PyEval_RestoreThread(state_);
  } catch (...) {
    // While the interpreter shuts down, it ends a daemon thread that asks for the GIL by unwinding it.
    // Destructors that touch Python would then crash the process, so the thread waits here for the exit.
    while (true) std::this_thread::sleep_for(std::chrono::hours(1));
  }
}

RunOptions WithoutGil::interruptible() {
  return {.should_stop = [this] {
    take_gil();
    const bool raised = PyErr_Occurred() != nullptr || PyErr_CheckSignals() != 0;
    state_ = PyEval_SaveThread();
    return raised;
  }};
}

}  // namespace sampan::python
