// From Python's objects to the arguments of eager functions.
#include "eager/compute.h"
#include "eager/eager.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/views.h"

namespace sampan::python {
namespace {

/// Deep enough for a list of pairs, and shallow enough for a list that holds itself.
constexpr int max_nesting = 4;
constexpr size_t max_numbers = 1 << 20;

bool is_list(PyObject* object) { return PyList_Check(object) || PyTuple_Check(object); }

nb::object helper(const char* name) { return nb::module_::import_("sampan._eager._arrays").attr(name); }

/// Calls `take` for each number in a number, tensor, array or list of those, and is false if any is refused.
bool for_numbers(PyObject* object, FunctionRef<bool(const Number&)> take,
                 FunctionRef<bool(const Var&)> take_traced, int depth = 0) {
  if (is_traced(object)) return take_traced(var_of(object));
  if (const Number number(object); number.kind != Number::none) return take(number);
  if (depth == max_nesting || PyUnicode_Check(object) || PyBytes_Check(object)) return false;
  // A copy, because converting an item may run code that changes a list.
  nb::object items;
  if (is_list(object) || PyRange_Check(object)) {
    if (PyObject_Length(object) > static_cast<Py_ssize_t>(max_numbers)) return false;
    items = nb::tuple(nb::handle(object));
  } else {
    items = helper("as_numbers")(nb::handle(object));
    if (items.is_none()) return false;
  }
  for (const nb::handle item : items) {
    if (!for_numbers(item.ptr(), take, take_traced, depth + 1)) return false;
  }
  return true;
}

bool for_numbers(PyObject* object, FunctionRef<bool(const Number&)> take) {
  return for_numbers(object, take, [](const Var& var) -> bool {
    fail("a plain number is needed, but {} is traced: it depends on the input, or on a size that is None",
         var->type);
  });
}

bool to_ints(PyObject* object, Ints& ints) {
  return for_numbers(object, [&](const Number& number) {
    ints.push_back(number.whole);
    return number.kind == Number::integer && ints.size() <= max_numbers;
  });
}

bool to_sizes(PyObject* object, eager::Session& session, Value& sizes) {
  Ints known;
  Values parts;
  const auto flush = [&] {
    if (!known.empty() || parts.empty()) parts.push_back(session.builder().ints(std::exchange(known, {})));
  };
  const auto take = [&](const Number& number) {
    known.push_back(number.whole);
    return number.kind == Number::integer && known.size() <= max_numbers;
  };
  const auto take_traced = [&](const Var& var) {
    if (!is_integer(var->type.dtype)) return false;
    if (!known.empty()) flush();
    parts.push_back(cast(reshape(session.enter(var), {-1}), DType::i64));
    return true;
  };
  if (!for_numbers(object, take, take_traced)) return false;
  flush();
  sizes = parts.size() == 1 ? parts[0] : concat(parts, 0);
  return true;
}

bool to_word(PyObject* object, std::string_view& word) {
  if (!PyUnicode_Check(object)) return false;
  Py_ssize_t size = 0;
  const char* letters = PyUnicode_AsUTF8AndSize(object, &size);
  if (!letters) PyErr_Clear();
  word = {letters, letters ? static_cast<size_t>(size) : 0};
  return letters != nullptr;
}

bool to_dtype(PyObject* object, DType& dtype) {
  const auto is_named = [&](PyObject* name) {
    std::string_view word;
    if (!to_word(name, word)) return false;
    for (int each = 0; each <= static_cast<int>(DType::f64); ++each) {
      dtype = static_cast<DType>(each);
      if (word == to_string(dtype)) return true;
    }
    return false;
  };
  return is_named(object) || is_named(helper("dtype_name")(nb::handle(object)).ptr());
}

bool holds(DType dtype, const Number& number) {
  if (!is_integer(dtype) || number.kind == Number::real) return is_float(dtype);
  if (dtype == DType::i64) return true;
  const int64_t count = int64_t{1} << 8 * size_of(dtype), least = dtype == DType::u8 ? 0 : -count / 2;
  return number.whole >= least && number.whole < least + count;
}

bool to_one_number(PyObject* object, Number& number) {
  int count = 0;
  const auto take = [&](const Number& each) {
    number = each;
    return ++count == 1;
  };
  return !is_list(object) && for_numbers(object, take) && count == 1;
}

}  // namespace

std::string describe(PyObject* object) {
  if (is_tensor(object)) return text("a tensor {}", var_of(object)->type);
  return from_str(helper("describe")(nb::handle(object)));
}

Number::Number(PyObject* object) {
  nb::object plain;
  if (!PyLong_Check(object) && !PyFloat_Check(object)) {
    if (is_list(object) || is_tensor(object) || PyUnicode_Check(object)) return;
    plain = helper("plain_number")(nb::handle(object));
    object = plain.ptr();
  }
  if (PyFloat_Check(object)) {
    kind = real;
    value = PyFloat_AS_DOUBLE(object);
  } else if (PyLong_Check(object)) {
    int overflow = 0;
    whole = PyLong_AsLongLongAndOverflow(object, &overflow);
    kind = PyBool_Check(object) ? boolean : overflow == 0 ? integer : real;
    value = overflow == 0 ? static_cast<double>(whole) : PyLong_AsDouble(object);
    if (overflow != 0 && PyErr_Occurred()) {
      PyErr_Clear();
      kind = none;
    }
  }
}

void place_number(PyObject* object, Value partner, eager::Session& session, eager::Argument& operand) {
  if (!operand.is_number) return;
  const Number number(object);
  const DType own = number.kind == Number::real      ? DType::f32
                    : number.kind == Number::integer ? DType::i64
                                                     : DType::boolean;
  const DType dtype = partner && holds(partner.dtype(), number) ? partner.dtype() : own;
  Builder& builder = session.builder();
  operand.number = number.value;
  operand.value = dtype == DType::f32 || dtype == DType::f64
                      ? builder.scalar(dtype, number.value)
                      : cast(is_float(dtype) ? builder.scalar(DType::f64, number.value)
                                             : builder.constant(Tensor::copy_of({}, &number.whole)),
                             dtype);
}

Var to_variable(PyObject* object) {
  if (is_tensor(object)) return var_of(object);
  const nb::object array = helper("as_array_or_none")(nb::handle(object));
  return array.is_none() ? nullptr : eager::variable(eager::copy_of(settings(), to_tensor(array)));
}

bool convert(Kind kind, PyObject* object, eager::Session& session, eager::Argument& argument) {
  argument.given = true;
  switch (kind) {
    case Kind::tensor:
    case Kind::operand: {
      argument.is_number = !is_tensor(object) && Number(object).kind != Number::none;
      if (argument.is_number) return kind == Kind::operand;
      const Var var = to_variable(object);
      if (var) argument.value = session.enter(var);
      return var != nullptr;
    }
    case Kind::tensors:
      if (!is_list(object)) return false;
      for (const nb::handle item : nb::tuple(nb::handle(object))) {
        const Var var = to_variable(item.ptr());
        if (!var) return false;
        argument.values.push_back(session.enter(var));
      }
      return true;
    case Kind::sizes: return to_sizes(object, session, argument.value);
    case Kind::word: return to_word(object, argument.word);
    case Kind::dtype: return to_dtype(object, argument.dtype);
    case Kind::padding:
      return (to_word(object, argument.word) && !argument.word.empty()) || to_ints(object, argument.ints);
    case Kind::ints:
      if (!to_ints(object, argument.ints)) return false;
      argument.integer = argument.ints.size() == 1 && !is_list(object) && !PyRange_Check(object) ? 1 : 0;
      return true;
    case Kind::floats:
      return for_numbers(object, [&](const Number& number) {
        argument.floats.push_back(number.value);
        return argument.floats.size() <= max_numbers;
      });
    default: {
      Number number(object);
      if (number.kind == Number::none && !to_one_number(object, number)) return false;
      argument.integer = number.whole;
      argument.number = number.value;
      return kind == Kind::real || number.kind == Number::integer ||
             (kind == Kind::boolean && number.kind == Number::boolean);
    }
  }
}

}  // namespace sampan::python
