// The buffer protocol, both ways. DLPack goes through it and NumPy.
#include "eager/eager.h"

namespace sampan::python {

Var share_buffer(PyObject* object) {
  const Tensor view = to_tensor(object);
  // The last tensor to go may do so on a thread that has let go of the GIL.
  const std::shared_ptr<PyObject> owner(Py_NewRef(object), [](PyObject* held) {
    if (Py_IsInitialized() == 0) return;
    const nb::gil_scoped_acquire gil;
    Py_DECREF(held);
  });
  Var var = eager::variable(
      Tensor::borrow(view.dtype(), view.shape(), view.raw(), owner).strided(view.shape(), view.strides()));
  var->is_read_only = !nb::cast<bool>(nb::handle(object).attr("flags").attr("writeable"));
  var->version();
  return var;
}

int export_buffer(PyObject* tensor, Py_buffer* view, int flags) {
  view->obj = nullptr;
  const auto refuse = [](const char* reason) {
    PyErr_SetString(PyExc_BufferError, reason);
    return -1;
  };
  const auto asks = [&](int flag) { return (flags & flag) == flag; };
  eager::Variable& var = *var_of(tensor);
  const Tensor& data = var.type.value;
  if (!data.defined()) return refuse("a tensor has no elements while it is traced");
  if (asks(PyBUF_WRITABLE) && var.is_read_only) return refuse("the tensor is read-only");
  if ((!asks(PyBUF_STRIDES) || asks(PyBUF_C_CONTIGUOUS) || asks(PyBUF_ANY_CONTIGUOUS)) &&
      !is_row_major(data)) {
    return refuse("the tensor is not contiguous");
  }
  if (asks(PyBUF_F_CONTIGUOUS) && (data.rank() > 1 || !is_row_major(data)))
    return refuse("the tensor is not in Fortran's order");
  return guarded("", -1, [&] {
    // As in Paddle, bfloat16 crosses as its bits.
    constexpr const char* formats[] = {"?", "b", "B", "h", "i", sizeof(long) == 8 ? "l" : "q",
                                       "e", "H", "f", "d"};
    const auto item = static_cast<Py_ssize_t>(size_of(data.dtype()));
    var.version();  // Its memory is no longer private.
    auto* const sizes = new Py_ssize_t[2 * size_t{Shape::max_rank}];
    for (int axis = 0; axis < data.rank(); ++axis) {
      sizes[axis] = data.shape()[axis];
      sizes[Shape::max_rank + axis] = data.strides()[axis] * item;
    }
    *view = {
        .buf = data.raw(),
        .obj = Py_NewRef(tensor),
        .len = static_cast<Py_ssize_t>(data.bytes()),
        .itemsize = item,
        .readonly = var.is_read_only ? 1 : 0,
        .ndim = asks(PyBUF_ND) ? data.rank() : 1,
        .format = asks(PyBUF_FORMAT) ? const_cast<char*>(formats[static_cast<int>(data.dtype())]) : nullptr,
        .shape = asks(PyBUF_ND) ? sizes : nullptr,
        .strides = asks(PyBUF_STRIDES) ? sizes + Shape::max_rank : nullptr,
        .internal = sizes};
    return 0;
  });
}

void release_buffer(PyObject*, Py_buffer* view) { delete[] static_cast<Py_ssize_t*>(view->internal); }

}  // namespace sampan::python
