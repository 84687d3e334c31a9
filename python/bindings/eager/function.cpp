// The type of `sampan.ops.*` and of the tensor's methods: a signature, and a vectorcall that follows it.
#include <Python.h>
#include <structmember.h>

#include <algorithm>
#include <span>

#include "eager/eager.h"

namespace sampan::python {
namespace {

using eager::Argument;

struct KindInfo {
  std::string_view name;
  const char* wanted;
};

/// In the order of `Kind`.
constexpr KindInfo kinds[] = {{"Tensor", "a tensor or an array"},
                              {"Operand", "a tensor, an array or a number"},
                              {"Tensors", "a list of tensors"},
                              {"Sizes", "integers or integer tensors"},
                              {"int", "an integer"},
                              {"float", "a number"},
                              {"bool", "True or False"},
                              {"str", "a string"},
                              {"DType", "a dtype such as 'float32'"},
                              {"Ints", "an integer or a list of them"},
                              {"Floats", "a number or a list of them"},
                              {"Padding", "integers, 'SAME' or 'VALID'"}};

struct Parameter {
  std::string name;
  nb::object interned;
  Kind kind = Kind::tensor;
  /// Null if it is required.
  nb::object fallback;
};

/// One entry of the table, with its signature read.
class Callable {
 public:
  static constexpr size_t max_parameters = 16;

  Callable(const eager::Function& function, bool in_place) : function_(function), in_place_(in_place) {
    const nb::tuple parsed = nb::borrow<nb::tuple>(
        nb::module_::import_("sampan._eager._signatures").attr("parse")(function.signature));
    name_ = from_str(parsed[0]) + (in_place ? "_" : "");
    for (const nb::handle each : parsed[1]) {
      const std::string type = from_str(each[1]);
      const auto* kind =
          std::find_if(std::begin(kinds), std::end(kinds), [&](const KindInfo& k) { return k.name == type; });
      require<Error>(kind != std::end(kinds) && parameters_.size() < max_parameters,
                     "the signature of {} is wrong", name_);
      Parameter& parameter =
          parameters_.emplace_back(Parameter{from_str(each[0]), {}, static_cast<Kind>(kind - kinds), {}});
      parameter.interned = nb::steal(PyUnicode_InternFromString(parameter.name.c_str()));
      if (nb::len(each) > 2) parameter.fallback = each[2];
    }
    positional_ = nb::cast<size_t>(parsed[2]);
    takes_rest_ = parameters_.back().name.starts_with('*');
    gives_list_ = from_str(parsed[3]) == "Tensors";
  }

  const eager::Function& function() const { return function_; }

  bool is_in_place() const { return in_place_; }

  PyObject* call(PyObject* const* arguments, size_t positional, PyObject* keywords) const {
    PyObject* objects[max_parameters] = {};
    nb::object rest;
    try {
      rest = match_positions({arguments, positional}, objects);
      match_keywords(keywords, arguments + positional, objects);
      // Making sixteen arguments would take as long as a small op does.
      return parameters_.size() <= 4 ? run<4>(objects) : run<max_parameters>(objects);
    } catch (...) {
      set_python_error(place(objects));
      return nullptr;
    }
  }

 private:
  /// The name, and the tensors that came.
  std::string place(PyObject* const* objects) const {
    std::string tensors;
    for (size_t i = 0; i < parameters_.size(); ++i) {
      if (!objects[i] || !is_tensor(objects[i])) continue;
      tensors += text(tensors.empty() ? "{}={}" : ", {}={}", parameters_[i].name, var_of(objects[i])->type);
    }
    return text("{}({})", name_, tensors);
  }

  /// Gives the list that a parameter `*name` takes, which the caller must keep alive.
  nb::object match_positions(std::span<PyObject* const> arguments, PyObject** objects) const {
    if (!takes_rest_) {
      require(arguments.size() <= positional_, "it takes at most {} arguments by position, not {}",
              positional_, arguments.size());
      std::ranges::copy(arguments, objects);
      return {};
    }
    const size_t named = std::min(arguments.size(), positional_ - 1);
    std::ranges::copy(arguments.first(named), objects);
    nb::list rest;
    for (PyObject* const argument : arguments.subspan(named)) rest.append(nb::handle(argument));
    objects[positional_ - 1] = rest.ptr();
    return rest;
  }

  /// The parameters that are then left take their defaults.
  void match_keywords(PyObject* keywords, PyObject* const* values, PyObject** objects) const {
    for (Py_ssize_t k = 0; keywords && k < PyTuple_GET_SIZE(keywords); ++k) {
      PyObject* const keyword = PyTuple_GET_ITEM(keywords, k);
      auto found = std::find_if(parameters_.begin(), parameters_.end(),
                                [&](const Parameter& p) { return p.interned.ptr() == keyword; });
      if (found == parameters_.end()) {
        const std::string name = from_str(keyword);
        // NumPy's sum, mean and argmax call the method of that name, with `out=None`.
        if (name == "name" || (name == "out" && values[k] == Py_None)) continue;
        found = std::find_if(parameters_.begin(), parameters_.end(),
                             [&](const Parameter& p) { return p.name == name; });
        require(found != parameters_.end(), "there is no argument '{}'", name);
      }
      PyObject*& slot = objects[found - parameters_.begin()];
      require(!slot, "the argument '{}' is given twice", found->name);
      slot = values[k];
    }
    for (size_t i = 0; i < parameters_.size(); ++i) {
      if (!objects[i]) objects[i] = parameters_[i].fallback.ptr();
      require(objects[i] != nullptr, "the argument '{}' is missing", parameters_[i].name);
    }
  }

  void convert_all(PyObject* const* objects, eager::Session& session, Argument* converted) const {
    Value partner;
    bool has_number = false;
    for (size_t i = 0; i < parameters_.size(); ++i) {
      const Parameter& parameter = parameters_[i];
      if (objects[i] == Py_None && parameter.fallback.ptr() == Py_None) continue;
      if (!convert(parameter.kind, objects[i], session, converted[i])) {
        fail("'{}' must be {}, not {}", parameter.name, kinds[static_cast<int>(parameter.kind)].wanted,
             describe(objects[i]));
      }
      if (parameter.kind != Kind::operand) continue;
      has_number |= converted[i].is_number;
      if (!partner) partner = converted[i].value;
    }
    for (size_t i = 0; has_number && i < parameters_.size(); ++i)
      place_number(objects[i], partner, session, converted[i]);
  }

  PyObject* run_in_place(std::span<PyObject* const> objects, eager::Session& session,
                         Argument* converted) const {
    if (!is_tensor(objects[0])) fail("only a tensor can be changed in place, not {}", describe(objects[0]));
    const Var& target = var_of(objects[0]);
    const auto wants_gradient = [](PyObject* each) { return is_tensor(each) && var_of(each)->requires_grad; };
    // The op may save its inputs for the gradient, and one of them is about to be overwritten.
    if (session.settings().records && std::ranges::any_of(objects, wants_gradient)) {
      for (size_t i = 0; i < objects.size(); ++i) {
        if (objects[i] == objects[0] && converted[i].value)
          converted[i].value = session.clone(converted[i].value);
      }
    }
    const Value result = function_.call({session, {converted, objects.size()}})[0];
    require(result.shape() == target->type.shape, "the result {} does not fit in place", result.type());
    eager::assign(session.settings(), target, session.leave(result));
    return Py_NewRef(objects[0]);
  }

  template <size_t capacity>
  PyObject* run(PyObject* const* objects) const {
    eager::Session session(settings());
    Argument converted[capacity];
    convert_all(objects, session, converted);
    if (in_place_) return run_in_place({objects, parameters_.size()}, session, converted);
    const size_t given = session.count();
    const Values results = function_.call({session, {converted, parameters_.size()}});
    const auto finished = [&](Value result) {
      return wrap(function_.flags == eager::Function::view ? session.leave_view(result)
                                                           : session.leave_own(result, given));
    };
    if (!gives_list_ && results.size() <= 1)
      return results.empty() ? Py_NewRef(Py_None) : finished(results[0]);
    nb::list all;
    for (const Value& result : results) all.append(nb::steal(finished(result)));
    return gives_list_ ? all.release().ptr() : nb::tuple(all).release().ptr();
  }

  const eager::Function& function_;
  bool in_place_, takes_rest_ = false, gives_list_ = false;
  /// How many parameters may come by position.
  size_t positional_ = 0;
  std::string name_;
  std::vector<Parameter> parameters_;
};

struct FunctionObject {
  PyObject_HEAD vectorcallfunc call;
  Callable* callable;
};

const Callable& callable_of(PyObject* self) { return *reinterpret_cast<FunctionObject*>(self)->callable; }

PyObject* vectorcall(PyObject* self, PyObject* const* arguments, size_t count, PyObject* keywords) {
  return callable_of(self).call(arguments, PyVectorcall_NARGS(count), keywords);
}

void destroy(PyObject* self) {
  PyTypeObject* const type = Py_TYPE(self);
  delete reinterpret_cast<FunctionObject*>(self)->callable;
  type->tp_free(self);
  Py_DECREF(type);
}

PyObject* bind_to(PyObject* self, PyObject* instance, PyObject*) {
  return !instance || instance == Py_None ? Py_NewRef(self) : PyMethod_New(self, instance);
}

/// What `help` and `inspect` ask for comes from the signature too.
PyObject* describe_function(PyObject* self, void* what) {
  return guarded<PyObject*>("", nullptr, [&] {
    const Callable& callable = callable_of(self);
    const nb::object maker =
        nb::module_::import_("sampan._eager._signatures").attr(static_cast<const char*>(what));
    return maker(callable.function().signature, callable.function().doc, callable.is_in_place())
        .release()
        .ptr();
  });
}

/// Copied as itself, and pickled by name.
PyObject* reduce_function(PyObject* self, PyObject*) { return PyObject_GetAttrString(self, "__name__"); }

}  // namespace

PyTypeObject* function_type() {
  static PyMethodDef methods[] = {{"__reduce__", reduce_function, METH_NOARGS, nullptr}, {}};
  static PyMemberDef members[] = {
      {"__vectorcalloffset__", T_PYSSIZET, offsetof(FunctionObject, call), READONLY, nullptr}, {}};
  static PyGetSetDef properties[] = {
      {"__name__", describe_function, nullptr, nullptr, const_cast<char*>("name")},
      {"__doc__", describe_function, nullptr, nullptr, const_cast<char*>("doc")},
      {"__signature__", describe_function, nullptr, nullptr, const_cast<char*>("signature")},
      {"_stub", describe_function, nullptr, nullptr, const_cast<char*>("stub")},
      {}};
  static PyType_Slot slots[] = {{Py_tp_dealloc, reinterpret_cast<void*>(destroy)},
                                {Py_tp_call, reinterpret_cast<void*>(PyVectorcall_Call)},
                                {Py_tp_descr_get, reinterpret_cast<void*>(bind_to)},
                                {Py_tp_members, members},
                                {Py_tp_methods, methods},
                                {Py_tp_getset, properties},
                                {}};
  static PyType_Spec spec = {"sampan.ops.Function", sizeof(FunctionObject), 0,
                             Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_METHOD_DESCRIPTOR |
                                 Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
                             slots};
  static auto* const type = reinterpret_cast<PyTypeObject*>(PyType_FromSpec(&spec));
  return type;
}

nb::object make_function(const eager::Function& function, bool in_place) {
  auto callable = std::make_unique<Callable>(function, in_place);
  auto* const object = PyObject_New(FunctionObject, function_type());
  if (!object) nb::raise_python_error();
  object->call = vectorcall;
  object->callable = callable.release();
  return nb::steal(reinterpret_cast<PyObject*>(object));
}

}  // namespace sampan::python
