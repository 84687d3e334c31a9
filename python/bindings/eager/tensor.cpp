// The tensor type. Its methods come from the table of functions, and those that need no speed from Python.
#include <Python.h>
#include <structmember.h>

#include "eager/compute.h"
#include "eager/eager.h"
#include "eager/tape.h"
#include "ops/math/matmul.h"
#include "ops/math/reduce.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/rearrange.h"

namespace sampan::python {
namespace {

PyObject* create(PyTypeObject* type, PyObject* arguments, PyObject* keywords) {
  PyObject* data = nullptr;
  if (PyArg_ParseTuple(arguments, "O", &data) == 0) return nullptr;
  return guarded<PyObject*>("Tensor", nullptr, [&] {
    require(type != tensor_type() || !keywords || PyDict_GET_SIZE(keywords) == 0,
            "it takes no keywords; sampan.tensor and sampan.to_tensor do");
    const Var source = to_variable(data);
    if (!source) fail("the data must be a tensor, an array or numbers, not {}", describe(data));
    return wrap(is_tensor(data) ? eager::variable(eager::copy_of(settings(), source->data())) : source, type);
  });
}

void destroy(PyObject* self) {
  auto* const tensor = reinterpret_cast<TensorObject*>(self);
  PyTypeObject* const type = Py_TYPE(self);
  if (tensor->weak_references) PyObject_ClearWeakRefs(self);
  std::destroy_at(&tensor->var);
  type->tp_free(self);
  Py_DECREF(type);
}

/// `f` of two operands, either of which may be a number or an array.
PyObject* operate(PyObject* left, PyObject* right, FunctionRef<Value(Value, Value)> f) {
  eager::Session session(settings());
  eager::Argument x, y;
  if (!convert(Kind::operand, left, session, x) || !convert(Kind::operand, right, session, y))
    Py_RETURN_NOTIMPLEMENTED;
  place_number(left, y.value, session, x);
  place_number(right, x.value, session, y);
  return wrap(session.leave(f(x.value, y.value)));
}

PyObject* apply_binary(Binary::Kind kind, PyObject* left, PyObject* right) {
  try {
    if (is_tensor(left) && is_tensor(right)) {
      if (Var out = eager::quick_binary(settings(), kind, var_of(left), var_of(right)))
        return wrap(std::move(out));
    }
    return operate(left, right, [&](Value x, Value y) { return eager::arithmetic(kind, x, y); });
  } catch (...) {
    set_python_error(Binary{kind}.describe());
    return nullptr;
  }
}

template <Binary::Kind kind>
PyObject* binary_slot(PyObject* left, PyObject* right) {
  return apply_binary(kind, left, right);
}

PyObject* product(PyObject* left, PyObject* right) {
  return guarded<PyObject*>(
      "matmul", nullptr, [&] { return operate(left, right, [](Value x, Value y) { return matmul(x, y); }); });
}

PyObject* compare(PyObject* left, PyObject* right, int how) {
  constexpr Binary::Kind kinds[] = {Binary::less,      Binary::less_equal, Binary::equal,
                                    Binary::not_equal, Binary::greater,    Binary::greater_equal};
  return apply_binary(kinds[how], left, right);
}

template <Unary::Kind kind>
PyObject* unary_slot(PyObject* self) {
  return guarded<PyObject*>(Unary{kind}.describe(), nullptr, [&] {
    eager::Session session(settings());
    return wrap(session.leave(unary(kind, session.enter(var_of(self)))));
  });
}

PyObject* power(PyObject* left, PyObject* right, PyObject* modulus) {
  if (modulus != Py_None) Py_RETURN_NOTIMPLEMENTED;
  // The commonest power has a vector kernel.
  if (is_tensor(left) && is_float(var_of(left)->type.dtype) &&
      (PyLong_Check(right) || PyFloat_Check(right)) && Number(right).value == 2)
    return unary_slot<Unary::square>(left);
  return apply_binary(Binary::power, left, right);
}

Py_hash_t hash(PyObject* self) { return static_cast<Py_hash_t>(reinterpret_cast<uintptr_t>(self) >> 4); }

/// In a trace, a size that each run chooses is a tensor, so that arithmetic on it is traced too.
PyObject* traced_size(PyObject* self, FunctionRef<Value(Value sizes)> f) {
  eager::Session session(settings());
  return wrap(session.leave(f(shape_of(session.enter(var_of(self))))));
}

/// With `raw`, such a size is -1.
PyObject* get_shape(PyObject* self, void* raw) {
  const Shape& shape = var_of(self)->type.shape;
  return guarded<PyObject*>("shape", nullptr, [&] {
    nb::list sizes;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (shape[axis] >= 0 || raw) {
        sizes.append(shape[axis]);
      } else {
        sizes.append(nb::steal(traced_size(self, [&](Value all) { return pick(all, 0, axis); })));
      }
    }
    return sizes.release().ptr();
  });
}

PyObject* get_size(PyObject* self, void*) {
  return guarded<PyObject*>("size", nullptr, [&] {
    const int64_t count = var_of(self)->type.shape.count();
    return count >= 0 ? PyLong_FromLongLong(count)
                      : traced_size(self, [](Value all) { return reduce(Reduce::product, all, {0}, false); });
  });
}

PyObject* get_rank(PyObject* self, void*) { return PyLong_FromLong(var_of(self)->type.rank()); }
PyObject* get_dtype_name(PyObject* self, void*) {
  return PyUnicode_FromString(to_string(var_of(self)->type.dtype).c_str());
}
PyObject* get_is_leaf(PyObject* self, void*) { return PyBool_FromLong(var_of(self)->is_leaf()); }
PyObject* get_requires_grad(PyObject* self, void*) { return PyBool_FromLong(var_of(self)->requires_grad); }
PyObject* get_has_elements(PyObject* self, void*) {
  return PyBool_FromLong(var_of(self)->type.value.defined());
}

int set_requires_grad(PyObject* self, PyObject* value, void*) {
  return guarded("requires_grad", -1, [&] {
    require(value != nullptr, "it cannot be deleted");
    eager::Variable& var = *var_of(self);
    const bool wanted(nb::bool_{nb::handle(value)});
    require(!wanted || is_float(var.type.dtype), "only floats have gradients, not {}", var.type);
    var.requires_grad = wanted;
    if (!wanted) var.record = nullptr;
    return 0;
  });
}

PyObject* get_gradient(PyObject* self, void*) {
  return guarded<PyObject*>("grad", nullptr, [&] {
    Var gradient = eager::gradient_of(settings(), *var_of(self));
    return gradient ? wrap(std::move(gradient)) : Py_NewRef(Py_None);
  });
}

int set_gradient(PyObject* self, PyObject* value, void*) {
  return guarded("grad", -1, [&] {
    eager::Variable& var = *var_of(self);
    if (!value || value == Py_None) {
      eager::clear_gradient(var, false);
      return 0;
    }
    const Var given = to_variable(value);
    if (!given || given->type.dtype != var.type.dtype || given->type.shape != var.type.shape)
      fail("{} is not a gradient for {}", describe(value), var.type);
    var.gradient = eager::variable(eager::copy_of(settings(), given->data()));
    return 0;
  });
}

PyObject* clear_gradient(PyObject* self, PyObject* arguments, PyObject* keywords) {
  static const char* names[] = {"set_to_zero", nullptr};
  int to_zeros = 1;
  if (PyArg_ParseTupleAndKeywords(arguments, keywords, "|p:clear_gradient", const_cast<char**>(names),
                                  &to_zeros) == 0)
    return nullptr;
  eager::clear_gradient(*var_of(self), to_zeros != 0);
  Py_RETURN_NONE;
}

PyObject* backward(PyObject* self, PyObject* arguments, PyObject* keywords) {
  static const char* names[] = {"grad_tensor", "retain_graph", nullptr};
  PyObject* seed = Py_None;
  int retain = 0;
  if (PyArg_ParseTupleAndKeywords(arguments, keywords, "|Op:backward", const_cast<char**>(names), &seed,
                                  &retain) == 0)
    return nullptr;
  return guarded<PyObject*>("backward", nullptr, [&] {
    const Var weights = seed == Py_None ? nullptr : to_variable(seed);
    if (seed != Py_None && !weights) fail("'grad_tensor' must be a tensor, not {}", describe(seed));
    eager::backward(settings(), var_of(self), weights, retain != 0);
    Py_RETURN_NONE;
  });
}

PyObject* detach(PyObject* self, PyObject*) {
  return guarded<PyObject*>("detach", nullptr, [&] { return wrap(eager::detached(var_of(self))); });
}

PyObject* retain_grads(PyObject* self, PyObject*) {
  return guarded<PyObject*>("retain_grads", nullptr, [&] {
    const Var& var = var_of(self);
    if (var->record) {
      std::erase_if(var->record->watchers, [&](const auto& watcher) { return watcher.lock() == var; });
      var->record->watchers.push_back(var);
    }
    Py_RETURN_NONE;
  });
}

template <class F>
void* slot(F* function) {
  return reinterpret_cast<void*>(function);
}

PyTypeObject* make_tensor_type() {
  static PyMemberDef members[] = {
      {"__weaklistoffset__", T_PYSSIZET, offsetof(TensorObject, weak_references), READONLY, nullptr}, {}};
  static PyGetSetDef properties[] = {
      {"shape", get_shape, nullptr,
       "The sizes, as a list. In a trace, one that each run chooses is a tensor."},
      {"ndim", get_rank, nullptr, "The number of axes."},
      {"size", get_size, nullptr, "The number of elements."},
      {"is_leaf", get_is_leaf, nullptr, "Whether no recorded op made it."},
      {"requires_grad", get_requires_grad, set_requires_grad, "Whether gradients flow to or through it."},
      {"grad", get_gradient, set_gradient,
       "The sum of the gradients that backward passes have left, or None."},
      {"_sizes", get_shape, nullptr, nullptr, const_cast<char*>("raw")},
      {"_dtype_name", get_dtype_name},
      {"_has_elements", get_has_elements},
      {}};
  static PyMethodDef methods[] = {
      {"backward", reinterpret_cast<PyCFunction>(slot(backward)), METH_VARARGS | METH_KEYWORDS,
       "backward($self, /, grad_tensor=None, retain_graph=False)\n--\n\nAdds this tensor's gradient to the "
       "`grad` of each leaf that it depends on."},
      {"clear_gradient", reinterpret_cast<PyCFunction>(slot(clear_gradient)), METH_VARARGS | METH_KEYWORDS,
       "clear_gradient($self, /, set_to_zero=True)\n--\n\nSets `grad` to zeros if there is one, or to None."},
      {"detach", detach, METH_NOARGS,
       "detach($self, /)\n--\n\nThe same memory, through which no gradient flows."},
      {"retain_grads", retain_grads, METH_NOARGS,
       "retain_grads($self, /)\n--\n\nHas backward passes fill in `grad`, though this is no leaf."},
      {}};
  static PyType_Slot slots[] = {
      {Py_tp_doc, const_cast<char*>("An array that can carry gradients. `sampan.tensor` makes one.")},
      {Py_tp_new, slot(create)},
      {Py_tp_dealloc, slot(destroy)},
      {Py_tp_hash, slot(hash)},
      {Py_tp_richcompare, slot(compare)},
      {Py_tp_members, members},
      {Py_tp_getset, properties},
      {Py_tp_methods, methods},
      {Py_nb_add, slot(binary_slot<Binary::add>)},
      {Py_nb_subtract, slot(binary_slot<Binary::subtract>)},
      {Py_nb_multiply, slot(binary_slot<Binary::multiply>)},
      {Py_nb_true_divide, slot(binary_slot<Binary::divide>)},
      {Py_nb_floor_divide, slot(binary_slot<Binary::floor_divide>)},
      {Py_nb_remainder, slot(binary_slot<Binary::remainder>)},
      {Py_nb_and, slot(binary_slot<Binary::bitwise_and>)},
      {Py_nb_or, slot(binary_slot<Binary::bitwise_or>)},
      {Py_nb_xor, slot(binary_slot<Binary::bitwise_xor>)},
      {Py_nb_power, slot(power)},
      {Py_nb_matrix_multiply, slot(product)},
      {Py_nb_negative, slot(unary_slot<Unary::negate>)},
      {Py_nb_absolute, slot(unary_slot<Unary::abs>)},
      {Py_nb_invert, slot(unary_slot<Unary::bitwise_not>)},
      {Py_mp_subscript, slot(get_item)},
      {Py_mp_ass_subscript, slot(set_item)},
      {Py_bf_getbuffer, slot(export_buffer)},
      {Py_bf_releasebuffer, slot(release_buffer)},
      {}};
  static PyType_Spec spec = {"sampan.Tensor", sizeof(TensorObject), 0,
                             Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots};
  return reinterpret_cast<PyTypeObject*>(PyType_FromSpec(&spec));
}

}  // namespace

PyTypeObject* tensor_type() {
  static PyTypeObject* const type = make_tensor_type();
  return type;
}

PyObject* wrap(Var var, PyTypeObject* type) {
  PyObject* const object = type->tp_alloc(type, 0);
  if (!object) nb::raise_python_error();
  std::construct_at(&reinterpret_cast<TensorObject*>(object)->var, std::move(var));
  return object;
}

}  // namespace sampan::python
