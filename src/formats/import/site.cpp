// The getters and setters through which a translation sees its op. translate.h declares them.
#include "formats/import/site.h"

#include <algorithm>

#include "formats/import/scales.h"
#include "ops/math/elementwise.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/views.h"

namespace sampan::formats {
namespace {

using Found = Site::State::Found;

Found find_present(Site::State& state, std::string_view name) {
  const Found found = state.find(name);
  require(found.slot || found.attribute, "the argument \"{}\" is missing", name);
  return found;
}

/// An attribute's numbers as a vector.
Tensor tensor_of(const Attribute& attribute, DType dtype) {
  require(attribute.string.empty(), "the attribute \"{}\" is a string, not a number", shown(attribute.name));
  Tensor tensor(dtype, {static_cast<int64_t>(attribute.size())});
  visit_dtype(dtype, [&]<class T>(T) {
    std::ranges::transform(attribute.ints, tensor.data<T>(), convert<T, int64_t>);
    std::ranges::transform(attribute.numbers, tensor.data<T>(), convert<T, double>);
  });
  return tensor;
}

Value constant_of(const Site& op, const Attribute& attribute, DType dtype, const Shape& shape) {
  const bool is_storage_only = dtype == DType::f16 || dtype == DType::bf16;
  return cast(op.graph().constant(tensor_of(attribute, is_storage_only ? DType::f32 : dtype).reshaped(shape)),
              dtype);
}

/// The elements of `value` as a vector. Where only the file's declaration gives their number, it is believed:
/// the length of a list of sizes decides a rank, which has to be known.
Value as_vector(Value value, const std::optional<Type>& declared) {
  const int64_t count = value.shape().count();
  if (count < 0 && declared && declared->rank() > 0 && declared->shape.count() > 0) {
    return reshape(value, Ints{declared->shape.count()});
  }
  return value.rank() == 1 ? value : reshape(value, Ints{-1});
}

/// The elements of an argument that must be known at load.
Tensor known(const Site& op, std::string_view name, DType dtype) {
  const Found found = find_present(op.state(), name);
  if (found.attribute) return tensor_of(*found.attribute, dtype);
  const Values parts = op.list(name);
  const Value value = parts.size() == 1 ? parts[0] : op.vector_value(name, dtype);
  require<UnsupportedError>(value.type().value.defined(), "\"{}\" computed at run time", name);
  require(value.shape().count() <= int64_t{1} << 24, "\"{}\" has {} elements", name, value.shape().count());
  return value.type().value;
}

template <class T>
T only(const std::vector<T>& values, std::string_view name) {
  require(values.size() == 1, "\"{}\" must be one number, not {}", name, values.size());
  return values[0];
}

/// The value for an output's variable, as the file means it.
Binding as_result(const Site& op, int output, int variable, Value value) {
  const Importer& importer = op.state().importer;
  if (value.rank() == 0 && op.is_legacy()) {
    const std::optional<Type> declared = importer.declared(variable);
    if (declared ? declared->rank() == 1 : importer.program().is_lite) value = unsqueeze(value, {0});
  }
  return Binding::of(output == 0 && importer.program().is_lite ? encode_output(op, value) : value);
}

}  // namespace

bool Site::is_legacy() const { return state_.importer.program().dialect == Dialect::legacy; }
std::string_view Site::type() const { return state_.operation.type; }
int Site::raw_variant() const { return state_.rule.variant; }
Builder& Site::graph() const { return state_.importer.graph(); }

bool Site::has(std::string_view name) const {
  const Found found = state_.find(name);
  if (found.attribute) return found.attribute->size() > 0 || !found.attribute->string.empty();
  if (!found.slot) return false;
  // PIR passes an empty list of integers as a constant of shape [0].
  const Binding& binding = state_.importer.peek(found.slot->variables[0]);
  if (binding.kind != Binding::tensor || is_legacy())
    return binding.kind != Binding::list || !binding.values.empty();
  const Type& type = binding.values[0].type();
  return !(type.dtype == DType::i64 && type.shape == Shape{0});
}

bool Site::is_known(std::string_view name) const {
  const Found found = state_.find(name);
  if (!found.slot) return found.attribute != nullptr;
  return std::ranges::all_of(found.slot->variables, [&](int variable) {
    const Binding& binding = state_.importer.peek(variable);
    return binding.kind != Binding::unset && binding.kind != Binding::array &&
           std::ranges::all_of(binding.values, [](Value value) { return value.type().value.defined(); });
  });
}

Value Site::input(std::string_view name) const {
  const Value value = optional(name);
  require(static_cast<bool>(value), "the input \"{}\" is missing", name);
  return value;
}

Value Site::optional(std::string_view name) const {
  const Values values = list(name);
  require(values.size() <= 1, "the input \"{}\" is {} tensors, not one", name, values.size());
  return values.empty() ? Value{} : values[0];
}

Values Site::list(std::string_view name) const {
  const Found found = state_.find(name);
  if (found.attribute && found.attribute->size() > 0) {
    return {graph().constant(tensor_of(*found.attribute, found.attribute->dtype))};
  }
  Values values;
  if (!found.slot) return values;
  for (const int variable : found.slot->variables) {
    const Binding binding = state_.importer.read(variable);
    require<UnsupportedError>(binding.kind != Binding::array, "a tensor array as the input \"{}\"", name);
    for (const Value value : binding.values)
      values.push_back(decode_input(*this, *found.slot, variable, value));
  }
  return values;
}

Value Site::ints_value(std::string_view name) const { return vector_value(name, DType::i64); }

Value Site::vector_value(std::string_view name, DType dtype) const {
  const Found found = find_present(state_, name);
  if (found.attribute) {
    return constant_of(*this, *found.attribute, dtype, {static_cast<int64_t>(found.attribute->size())});
  }
  Values parts = list(name);
  if (parts.empty()) return graph().constant(Tensor(dtype, {0}));
  if (parts.size() == 1 && state_.importer.peek(found.slot->variables[0]).kind == Binding::tensor) {
    return cast(as_vector(parts[0], state_.importer.declared(found.slot->variables[0])), dtype);
  }
  for (Value& part : parts) part = cast(part.shape() == Shape{1} ? part : reshape(part, Ints{1}), dtype);
  return concat(parts, 0);
}

Value Site::scalar_value(std::string_view name, DType dtype) const {
  const Found found = find_present(state_, name);
  if (found.attribute) {
    require(found.attribute->size() == 1, "\"{}\" must be one number", name);
    return constant_of(*this, *found.attribute, dtype, {});
  }
  const Value value = input(name);
  return cast(value.rank() == 0 ? value : reshape(value, Ints{}), dtype);
}

Value Site::scalar_value(std::string_view name, DType dtype, double fallback) const {
  return has(name) ? scalar_value(name, dtype) : graph().scalar(dtype, fallback);
}

int64_t Site::integer(std::string_view name) const { return only(ints(name), name); }

int64_t Site::integer(std::string_view name, int64_t fallback) const {
  return has(name) ? integer(name) : fallback;
}

double Site::number(std::string_view name) const {
  return only(to_doubles(known(*this, name, DType::f64)), name);
}

double Site::number(std::string_view name, double fallback) const {
  return has(name) ? number(name) : fallback;
}

bool Site::flag(std::string_view name, bool fallback) const {
  return has(name) ? integer(name) != 0 : fallback;
}

Ints Site::ints(std::string_view name) const {
  const Attribute* attribute = state_.find(name).attribute;
  if (attribute && !attribute->ints.empty()) return attribute->ints;
  return to_ints(known(*this, name, DType::i64));
}

Ints Site::ints(std::string_view name, const Ints& fallback) const {
  const Found found = state_.find(name);
  return found.slot || found.attribute ? ints(name) : fallback;
}

std::vector<double> Site::numbers(std::string_view name) const {
  return has(name) ? to_doubles(known(*this, name, DType::f64)) : std::vector<double>();
}

std::string Site::string(std::string_view name, std::string_view fallback) const {
  const Found found = state_.find(name);
  require(!found.slot && (!found.attribute || found.attribute->size() == 0), "\"{}\" must be a string", name);
  // Translations quote these strings in messages, and those that they compare are plain.
  return found.attribute && !found.attribute->string.empty() ? shown(found.attribute->string)
                                                             : std::string(fallback);
}

int Site::choice(std::string_view name, std::initializer_list<std::string_view> choices) const {
  const std::string chosen = string(name, *choices.begin());
  const auto* found = std::ranges::find(choices, chosen);
  require<UnsupportedError>(found != choices.end(), "{} \"{}\"", name, chosen);
  return static_cast<int>(found - choices.begin());
}

DType Site::dtype(std::string_view name, DType fallback) const {
  if (!has(name)) return fallback;
  const Attribute* attribute = state_.find(name).attribute;
  if (!attribute || attribute->string.empty()) {
    const int64_t code = integer(name);
    if (code < 0) return fallback;
    const std::optional<DType> dtype = dtype_of_code(code);
    require<UnsupportedError>(dtype.has_value(), "the element type with code {}", code);
    // What Lite computes in half precision, we compute in float32.
    return *dtype == DType::f16 && state_.importer.program().is_lite ? DType::f32 : *dtype;
  }
  if (attribute->string.starts_with("Undefined")) return fallback;
  for (int i = 0; i <= static_cast<int>(DType::f64); ++i) {
    if (to_string(static_cast<DType>(i)) == attribute->string) return static_cast<DType>(i);
  }
  fail<UnsupportedError>("the element type {}", shown(attribute->string));
}

void Site::set(int output, Value value) {
  require(static_cast<bool>(value), "output {} has no value", output);
  for (const int variable : state_.output(output))
    state_.results[variable] = as_result(*this, output, variable, value);
}

void Site::set_list(int output, const Values& values) {
  const std::vector<int>& variables = state_.output(output);
  if (variables.empty()) return;
  require(std::ssize(values) == output_count(output), "there are {} results, but the file expects {}",
          values.size(), output_count(output));
  if (!is_legacy()) return state_.set_binding(output, {Binding::list, values});
  for (size_t i = 0; i < values.size(); ++i)
    state_.results[variables[i]] = as_result(*this, output, variables[i], values[i]);
}

int Site::output_count(int output) const {
  const std::vector<int>& variables = state_.output(output);
  if (variables.size() != 1) return static_cast<int>(variables.size());
  const Variable& variable = state_.importer.program().variables[variables[0]];
  return variable.kind == Variable::list ? variable.length : 1;
}

bool Site::is_used(int output) const {
  return std::ranges::any_of(state_.output(output),
                             [&](int variable) { return state_.importer.is_read(variable); });
}

std::optional<Type> Site::declared(int output) const {
  const std::vector<int>& variables = state_.output(output);
  return variables.empty() ? std::nullopt : state_.importer.declared(variables[0]);
}

Values Site::lod(std::string_view name, int item) const {
  const Slot* slot = state_.find(name).slot;
  return slot && item < std::ssize(slot->variables) ? state_.importer.read(slot->variables[item]).lod
                                                    : Values{};
}

void Site::set_lod(int output, const Values& levels, int item) {
  require<UnsupportedError>(levels.size() <= max_lod_levels, "more than {} levels of offsets",
                            max_lod_levels);
  const std::vector<int>& variables = state_.output(output);
  if (item < std::ssize(variables)) state_.offsets[variables[item]] = levels;
}

}  // namespace sampan::formats
