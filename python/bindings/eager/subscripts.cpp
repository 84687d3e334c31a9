#include "eager/eager.h"
#include "eager/indexing.h"
#include "ops/infer.h"

namespace sampan::python {
namespace {

using eager::Subscript;

Subscript to_subscript(PyObject* item, eager::Session& session) {
  if (item == Py_None) return {Subscript::new_axis};
  if (item == Py_Ellipsis) return {Subscript::ellipsis};
  if (PySlice_Check(item)) {
    Py_ssize_t start = 0, stop = 0, step = 0;
    if (PySlice_Unpack(item, &start, &stop, &step) != 0) nb::raise_python_error();
    const auto bounded = [](int64_t bound) { return std::clamp(bound, -max_size, max_size); };
    return {Subscript::range, bounded(start), bounded(stop), bounded(step)};
  }
  if (const Number number(item); number.kind == Number::integer) return {Subscript::place, number.whole};
  const Var var = to_variable(item);
  if (!var || (is_float(var->type.dtype) && var->type.shape.count() != 0)) {
    fail(
        "an index must be an integer, a slice, None, ..., or integers or booleans in a list or tensor, not "
        "{}",
        describe(item));
  }
  const Value value = session.enter(var);
  return {.kind = Subscript::tensor, .value = is_float(value.dtype()) ? cast(value, DType::i64) : value};
}

std::vector<Subscript> to_subscripts(PyObject* key, eager::Session& session) {
  if (!PyTuple_Check(key)) return {to_subscript(key, session)};
  require(PyTuple_GET_SIZE(key) <= 2 * Py_ssize_t{Shape::max_rank}, "there are too many indices");
  std::vector<Subscript> all;
  for (const nb::handle item : nb::borrow<nb::tuple>(key)) all.push_back(to_subscript(item.ptr(), session));
  return all;
}

}  // namespace

PyObject* get_item(PyObject* tensor, PyObject* key) {
  return guarded<PyObject*>("indexing", nullptr, [&] {
    eager::Session session(settings());
    return wrap(session.leave(eager::subscript(session.enter(var_of(tensor)), to_subscripts(key, session))));
  });
}

int set_item(PyObject* tensor, PyObject* key, PyObject* value) {
  return guarded("assigning by index", -1, [&] {
    require(value != nullptr, "elements cannot be deleted");
    eager::Session session(settings());
    eager::Argument given;
    if (!convert(Kind::operand, value, session, given))
      fail("the value must be a tensor, an array or a number, not {}", describe(value));
    if (!given.value) given.value = Number(value).beside(session.builder(), session.enter(var_of(tensor)));
    eager::assign_subscript(session, var_of(tensor), to_subscripts(key, session), given.value);
    return 0;
  });
}

}  // namespace sampan::python
