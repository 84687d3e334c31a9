// From what stands between a tensor's brackets to `Subscript`s.
#include "eager/eager.h"
#include "eager/indexing.h"
#include "ops/infer.h"

namespace sampan::python {
namespace {

using eager::Subscript;

Subscript to_range(const PySliceObject& given, eager::Session& session) {
  Subscript range{Subscript::range};
  // A bound that the trace computes is set aside, and Python reads the rest.
  const auto known = [&](PyObject* bound, Value& traced) {
    if (!is_traced(bound)) return bound;
    eager::Argument size;
    require(convert(Kind::sizes, bound, session, size) && size.value.shape()[0] == 1,
            "a slice's bound must be one integer, not {}", var_of(bound)->type);
    traced = size.value;
    return Py_None;
  };
  const nb::object plain =
      nb::steal(PySlice_New(known(given.start, range.from), known(given.stop, range.to), given.step));
  Py_ssize_t start = 0, stop = 0, step = 0;
  if (!plain || PySlice_Unpack(plain.ptr(), &start, &stop, &step) != 0) nb::raise_python_error();
  const auto bounded = [](int64_t bound) { return std::clamp(bound, -max_size, max_size); };
  range.start = bounded(start), range.stop = bounded(stop), range.step = bounded(step);
  return range;
}

Subscript to_subscript(PyObject* item, eager::Session& session) {
  if (item == Py_None) return {Subscript::new_axis};
  if (item == Py_Ellipsis) return {Subscript::ellipsis};
  if (PySlice_Check(item)) return to_range(*reinterpret_cast<PySliceObject*>(item), session);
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
    const Value x = session.enter(var_of(tensor));
    const std::vector<Subscript> subscripts = to_subscripts(key, session);
    const Value part = eager::subscript(x, subscripts);
    return wrap(eager::has_tensor(subscripts) ? session.leave(part) : session.leave_view(part));
  });
}

int set_item(PyObject* tensor, PyObject* key, PyObject* value) {
  return guarded("assigning by index", -1, [&] {
    require(value != nullptr, "elements cannot be deleted");
    eager::Session session(settings());
    eager::Argument given;
    if (!convert(Kind::operand, value, session, given))
      fail("the value must be a tensor, an array or a number, not {}", describe(value));
    place_number(value, session.enter(var_of(tensor)), session, given);
    eager::assign_subscript(session, var_of(tensor), to_subscripts(key, session), given.value);
    return 0;
  });
}

}  // namespace sampan::python
