// Eager mode's part of the module. The tensor type and the functions use CPython's API directly, since a
// call's overhead is most of a small op's time; nanobind only lends its references.
#pragma once

#include "bindings.h"
#include "eager/function.h"

namespace sampan::python {

using eager::Var;

struct TensorObject {
  PyObject_HEAD Var var;
  PyObject* weak_references;
};

/// Python's types belong to the process. They are made on first use, and last as long as it does.
PyTypeObject* tensor_type();
PyTypeObject* function_type();

inline bool is_tensor(PyObject* object) { return PyObject_TypeCheck(object, tensor_type()); }
inline const Var& var_of(PyObject* tensor) { return reinterpret_cast<TensorObject*>(tensor)->var; }
/// Whether it is a tensor whose elements only a run of the traced model will give.
inline bool is_traced(PyObject* object) { return is_tensor(object) && !var_of(object)->type.value.defined(); }
/// A new reference.
PyObject* wrap(Var var, PyTypeObject* type = tensor_type());

/// This thread's settings, set to release the GIL for long work.
eager::Settings& settings();

/// Inside a `catch`: sets Python's error, with `place` before the message of one of Sampan's.
void set_python_error(std::string_view place) noexcept;

/// Runs the body of a function that Python calls, and gives `failed` if it throws.
template <class Result, class F>
Result guarded(std::string_view place, Result failed, const F& body) noexcept {
  try {
    return body();
  } catch (...) {
    set_python_error(place);
    return failed;
  }
}

/// An object's type and a little of its value, for an error.
std::string describe(PyObject* object);

/// A tensor, an array or a nested list; null if it is something else. Arrays are copied.
Var to_variable(PyObject* object);
/// A Python or NumPy number.
struct Number {
  enum Kind : uint8_t { none, boolean, integer, real };
  Kind kind = none;
  int64_t whole = 0;
  double value = 0;

  explicit Number(PyObject* object);
};

/// Shares the memory of anything with a buffer.
Var share_buffer(PyObject* object);
int export_buffer(PyObject* tensor, Py_buffer* view, int flags);
void release_buffer(PyObject* tensor, Py_buffer* view);

PyObject* get_item(PyObject* tensor, PyObject* key);
int set_item(PyObject* tensor, PyObject* key, PyObject* value);

/// The types in a signature.
enum class Kind : uint8_t {
  tensor,
  operand,
  tensors,
  sizes,
  integer,
  real,
  boolean,
  word,
  dtype,
  ints,
  floats,
  padding
};
/// Fills `argument`, or returns false if `object` is not of that kind. A number for an operand is left to
/// `place_number`.
bool convert(Kind kind, PyObject* object, eager::Session& session, eager::Argument& argument);
/// If the operand came as a number, makes that a 0-d constant: in the dtype of `partner`, if there is one and
/// that can hold it.
void place_number(PyObject* object, Value partner, eager::Session& session, eager::Argument& operand);

/// A callable for a function, or for its in-place form.
nb::object make_function(const eager::Function& function, bool in_place);

void bind_jit(nb::module_& module);

}  // namespace sampan::python
