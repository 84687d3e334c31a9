// Tensor arrays. While every index is known at load, an array is only a list of values and costs nothing.
#include "formats/translate/arrays.h"

#include <algorithm>

#include "formats/import/site.h"
#include "ops/math/elementwise.h"
#include "ops/tensor/array.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/views.h"

namespace sampan::formats {
namespace {

Binding checked_array(const Binding& binding) {
  require(binding.kind == Binding::list || binding.kind == Binding::array, "the input is not a tensor array");
  return binding;
}

Binding array_of(const Site& op) { return checked_array(op.state().binding("x")); }

/// The two values of an array that must have items.
Values contents(const Binding& array) {
  require(!array.values.empty(), "the tensor array is empty");
  return packed(array).values;
}

/// The place of a list's item, if the index is known. A negative one counts from the end.
std::optional<size_t> known_place(const Binding& array, Value index) {
  if (array.kind != Binding::list || !index.type().value.defined()) return std::nullopt;
  const int64_t place = to_ints(index.type().value)[0], length = std::ssize(array.values);
  require(place >= -length && place < length, "there is no item {} in a tensor array of {}", place, length);
  return place < 0 ? place + length : place;
}

Value item_at(const Binding& array, Value index) {
  if (const std::optional<size_t> place = known_place(array, index)) return array.values[*place];
  const Values parts = contents(array);
  return apply_op(ArrayRead{}, {parts[0], parts[1], index});
}

/// Sets an output to an item, with the sizes that all items are declared to have where those are 1.
void set_item(Site& op, int output, Value item) {
  const std::optional<Type> declared = op.declared(output);
  const bool is_number =
      !op.is_legacy() && declared && declared->shape == Shape{1} && item.shape() == Shape{-1};
  op.set(output, is_number ? reshape(item, Ints{1}) : item);
}

Binding items_between(const Binding& array, Value start, Value end) {
  if (array.kind == Binding::list && start.type().value.defined() && end.type().value.defined()) {
    const auto [first, last] =
        clamped_range(to_ints(start.type().value)[0], to_ints(end.type().value)[0], std::ssize(array.values));
    return {Binding::list, Values(array.values.begin() + first, array.values.begin() + last)};
  }
  if (array.values.empty()) return array;
  const Values parts = contents(array);
  return {Binding::array, apply_all(ArraySlice{}, {parts[0], parts[1], start, end})};
}

void translate_create(Site& op) { op.state().set_binding(0, {Binding::list}); }

void translate_write(Site& op) {
  Site::State& state = op.state();
  require(!state.output(0).empty(), "the output is missing");
  Binding array =
      checked_array(state.importer.read(op.is_legacy() ? state.output(0)[0] : state.variables("array")[0]));
  const Value item = op.input("x"), index = op.scalar_value("i", DType::i64);
  if (array.kind == Binding::list && index.type().scalar() == static_cast<double>(array.values.size())) {
    require<UnsupportedError>(array.values.size() < max_arguments, "more than {} writes to a tensor array",
                              max_arguments);
    array.values.push_back(item);
  } else if (const std::optional<size_t> place = known_place(array, index)) {
    array.values[*place] = item;
  } else {
    array = array.values.empty() ? empty_array(op.graph(), item.dtype(), item.rank()) : packed(array);
    const int rank = static_cast<int>(array.values[1].shape()[1]);
    array.values = apply_all(ArrayWrite{}, {array.values[0], array.values[1], as_item(item, rank), index});
  }
  state.set_binding(0, array);
}

void translate_read(Site& op) { set_item(op, 0, item_at(array_of(op), op.scalar_value("i", DType::i64))); }

void translate_length(Site& op) {
  const Binding array = array_of(op);
  const Value length = array.kind == Binding::list ? op.graph().ints({std::ssize(array.values)})
                                                   : size_along(array.values[1], 0);
  const std::optional<Type> declared = op.declared();
  op.set(declared && declared->rank() == 0 ? squeeze(length, {0}) : length);
}

void translate_pop(Site& op) {
  const Binding array = array_of(op);
  const int64_t index = op.integer("index", -1);
  require<UnsupportedError>(index == 0 || index == -1, "an index other than 0 and -1");
  const auto number = [&](double value) { return op.graph().scalar(DType::i64, value); };
  set_item(op, 1, item_at(array, number(static_cast<double>(index))));
  op.state().set_binding(0, index == 0 ? items_between(array, number(1), number(0x1p62))
                                       : items_between(array, number(0), number(-1)));
}

/// The joined items, and the size of each along the axis.
Values join(const Binding& array, int64_t axis, bool stacks) {
  require(!array.values.empty(), "the tensor array is empty");
  const int rank =
      array.kind == Binding::list ? array.values[0].rank() : static_cast<int>(array.values[1].shape()[1]);
  const int place = wrap_axis(axis, rank + stacks);
  if (array.kind == Binding::array) return apply_all(ArrayJoin{place, stacks}, array.values);
  Values items, sizes;
  for (const Value item : array.values) {
    items.push_back(stacks ? unsqueeze(as_item(item, rank), {place}) : as_item(item, rank));
    sizes.push_back(size_along(items.back(), place));
  }
  return {concat(items, place), concat(sizes, 0)};
}

void translate_to_tensor(Site& op) {
  const Values joined = join(array_of(op), op.integer("axis", 0), op.flag("use_stack"));
  op.set(0, joined[0]);
  op.set(1, cast(joined[1], DType::i32));
}

void translate_slice(Site& op) { slice_array(op, op.variant<bool>()); }

}  // namespace

bool is_array(const Site& op, std::string_view name) {
  const Slot* slot = op.state().find(name).slot;
  if (!slot) return false;
  const Importer& importer = op.state().importer;
  const Binding::Kind kind = importer.peek(slot->variables[0]).kind;
  return kind == Binding::array || (kind == Binding::list && op.is_legacy());
}

Value concat_array(const Site& op, int64_t axis) { return join(array_of(op), axis, false)[0]; }

void slice_array(Site& op, bool one_item) {
  const Value start = op.scalar_value("starts", DType::i64);
  if (one_item) return set_item(op, 0, item_at(array_of(op), start));
  op.state().set_binding(0, items_between(array_of(op), start, op.scalar_value("ends", DType::i64)));
}

Rules array_rules() {
  return {
      {"", "create_array", "; dtype", translate_create},
      {"write_to_array", "array_write", "array x=X i=I", translate_write},
      {"read_from_array", "array_read", "x=X i=I ; X_W", translate_read},
      {"lod_array_length", "array_length", "x=X", translate_length},
      {"", "array_pop", "x", translate_pop},
      {"tensor_array_to_tensor", "array_to_tensor", "x=X -> Out OutIndex", translate_to_tensor},
      {"", "slice_array", "x starts ends", translate_slice, false},
      {"", "slice_array_dense", "x starts", translate_slice, true},
  };
}

}  // namespace sampan::formats
