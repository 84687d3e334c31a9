#include "formats/write/document.h"

#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <algorithm>
#include <cmath>

#include "formats/program.h"

namespace sampan::formats::writing {
namespace {

constexpr int64_t max_spelled_out = 4096;

std::string json_text(std::string_view value) {
  rapidjson::StringBuffer buffer;
  rapidjson::Writer<rapidjson::StringBuffer> writer(buffer);
  writer.String(value.empty() ? "" : value.data(), static_cast<rapidjson::SizeType>(value.size()));
  return {buffer.GetString(), buffer.GetSize()};
}

template <class Items, class F>
std::string json_list(const Items& items, const F& json_of) {
  std::string joined;
  for (const auto& item : items) joined += (joined.empty() ? "" : ",") + json_of(item);
  return "[" + joined + "]";
}

std::string json_sizes(const Shape& shape) {
  return json_list(shape, [](int64_t size) { return std::to_string(size); });
}

std::string tagged(std::string_view tag, std::string_view payload) {
  return text(R"({{"#":"{}","D":{}}})", tag, payload);
}

std::string tagged_number(std::string_view tag, double value) {
  require<UnsupportedError>(!std::isnan(value), "a NaN as an attribute");
  if (std::isinf(value)) return text(R"({{"#":"{}","VD":"{}INF"}})", tag, value < 0 ? "-" : "");
  const std::string digits = text("{}", value);
  return tagged(tag, digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits);
}

Attribute named(std::string_view name, std::string_view value) {
  return {text(R"({{"AT":{},"N":"{}"}})", value, name)};
}

Attribute integers(std::string_view name, std::string_view tag, const Ints& values) {
  const auto json_of = [&](int64_t value) { return tagged(tag, std::to_string(value)); };
  return named(name, tagged("0.a_array", json_list(values, json_of)));
}

Attribute numbers(std::string_view name, std::string_view tag, const std::vector<double>& values) {
  const auto json_of = [&](double value) { return tagged_number(tag, value); };
  return named(name, tagged("0.a_array", json_list(values, json_of)));
}

Attribute shape_attribute(const Shape& shape) {
  return named("shape", tagged("1.a_intarray", json_sizes(shape)));
}

std::string json_type(const Operand& value) {
  constexpr const char* names[] = {"bool", "i8", "ui8", "i16", "i32", "i64", "f16", "bf16", "f32", "f64"};
  return tagged("0.t_dtensor", text(R"([{{"#":"0.t_{}"}},{},"NCHW",[],0])",
                                    names[static_cast<int>(value.dtype)], json_sizes(value.shape)));
}

std::string json_result(const Operand& value) {
  return text(R"({{"%":{},"TT":{}}})", value.id, json_type(value));
}

std::string json_op(std::string_view op, const Operands& inputs, const Attributes& attributes,
                    std::string_view results, size_t count) {
  const auto flows = [](int) { return tagged("0.a_bool", "false"); };
  return text(R"({{"#":"{}","A":{},"I":{},"O":{},"OA":[{}]}})", op,
              json_list(attributes, [](const Attribute& attribute) { return attribute.json; }),
              json_list(inputs, [](const Operand& input) { return text(R"({{"%":{}}})", input.id); }),
              results,
              named("stop_gradient", tagged("0.a_array", json_list(std::vector<int>(count), flows))).json);
}

void append_field(std::string& out, char key, uint64_t value) {
  out += key;
  for (; value >= 0x80; value >>= 7) out += static_cast<char>(value | 0x80);
  out += static_cast<char>(value);
}

/// Three zeros (two versions and no offsets), a TensorDesc after its length, and the elements.
void append_record(std::string& out, const Tensor& tensor) {
  int code = 0;
  while (dtype_of_code(code) != tensor.dtype()) ++code;
  std::string description;
  append_field(description, '\x08', code);
  for (const int64_t size : tensor.shape()) append_field(description, '\x10', size);
  out.append(16, '\0');
  out += static_cast<char>(description.size());  // Nine sizes take under 128 bytes.
  out.append(3, '\0');
  out += description;
  const Tensor dense = tensor.dense();
  if (dense.bytes() > 0) out.append(static_cast<const char*>(dense.raw()), dense.bytes());
}

}  // namespace

Attribute flag(std::string_view name, bool value) {
  return named(name, tagged("0.a_bool", value ? "true" : "false"));
}
Attribute word(std::string_view name, std::string_view value) {
  return named(name, tagged("0.a_str", json_text(value)));
}
Attribute int32(std::string_view name, int64_t value) {
  return named(name, tagged("0.a_i32", std::to_string(value)));
}
Attribute int64(std::string_view name, int64_t value) {
  return named(name, tagged("0.a_i64", std::to_string(value)));
}
Attribute int32s(std::string_view name, const Ints& values) { return integers(name, "0.a_i32", values); }
Attribute int64s(std::string_view name, const Ints& values) { return integers(name, "0.a_i64", values); }
Attribute float32(std::string_view name, double value) {
  return named(name, tagged_number("0.a_f32", value));
}
Attribute float32s(std::string_view name, const std::vector<double>& values) {
  return numbers(name, "0.a_f32", values);
}
Attribute dtype_attribute(DType dtype) {
  return named("dtype", tagged("1.a_dtype", json_text(to_string(dtype))));
}
Attribute on_cpu() { return named("place", tagged("1.a_place", R"([0,0,""])")); }

Ints identity_of(const Tensor& tensor) {
  Ints key{reinterpret_cast<intptr_t>(tensor.raw()), static_cast<int64_t>(tensor.dtype())};
  key.insert(key.end(), tensor.shape().begin(), tensor.shape().end());
  key.insert(key.end(), tensor.strides().begin(), tensor.strides().end());
  return key;
}

std::string Document::free_name(std::string name) const {
  while (names_.contains(name)) name += '_';
  return name;
}

Operands Document::new_values(const Types& types) {
  Operands values;
  for (const Type& type : types) values.push_back({++values_, type.dtype, type.shape});
  return values;
}

Operands Document::add_all(std::string_view op, const Operands& inputs, const Attributes& attributes,
                           const Types& results) {
  Operands values = new_values(results);
  const auto [twin, is_new] = written_.try_emplace(json_op(op, inputs, attributes, "", 0), values);
  if (!is_new) return twin->second;
  entries_.push_back(
      {Entry::plain,
       json_op(text("1.{}", op), inputs, attributes, json_list(values, json_result), values.size()), inputs,
       values});
  return values;
}

Operands Document::refuse(const std::string& what, const Operands& inputs, const Types& results) {
  entries_.push_back({Entry::refused, what, inputs, new_values(results)});
  return entries_.back().results;
}

Operand Document::list(const Operands& items) {
  const auto [twin, is_new] =
      written_.try_emplace(json_op("combine", items, {}, "", 0), Operands{{++values_}});
  const Operand value = twin->second[0];
  if (!is_new) return value;
  const std::string results =
      text(R"([{{"%":{},"TT":{}}}])", value.id, tagged("0.t_vec", json_list(items, json_type)));
  entries_.push_back({Entry::plain, json_op("0.combine", items, {}, results, 1), items, {value}});
  return value;
}

Operand Document::input(const std::string& name, DType dtype, const Shape& shape) {
  require(names_.insert(name).second, "two inputs are named \"{}\"", shown(name));
  const Operand value =
      add("data", {}, {word("name", name), shape_attribute(shape), dtype_attribute(dtype), on_cpu()},
          {dtype, shape});
  entries_.back().kind = Entry::port;
  named_.insert(value.id);
  return value;
}

void Document::output(const std::string& name, Operand value) {
  const Type type{value.dtype, value.shape};
  // Paddle renames the variable that it fetches, so each output needs one of its own.
  while (!named_.insert(value.id).second) value = add("assign", {value}, {}, type);
  const std::string free = *names_.insert(free_name(name)).first;
  add("fetch", {value}, {word("name", free), int32("col", outputs_++)}, type);
  entries_.back().kind = Entry::port;
}

Operand Document::weight(const std::string& name, const Tensor& tensor) {
  const auto [place, is_new] = stored_.try_emplace(identity_of(tensor));
  if (!is_new) return place->second;
  place->second = {++values_, tensor.dtype(), tensor.shape()};
  const std::string free = *names_.insert(free_name(name)).first;
  weights_.emplace(free, Weight{place->second, tensor});
  named_.insert(values_);
  return place->second;
}

Operand Document::constant(const Tensor& tensor) {
  const DType dtype = tensor.dtype();
  const Type type{dtype, tensor.shape()};
  const auto stored = [&] { return weight(text("constant_{}", weights_.size()), tensor); };
  if (tensor.count() > max_spelled_out || dtype == DType::f16 || dtype == DType::bf16) return stored();
  if (dtype == DType::i64 && tensor.rank() == 1)
    return add("full_int_array", {}, {int64s("value", to_ints(tensor)), dtype_attribute(dtype), on_cpu()},
               type);

  const std::vector<double> values = to_doubles(tensor);
  const auto is_exact = [&](double value) {
    return is_float(dtype) ? !std::isnan(value) : std::abs(value) < 0x1p53;
  };
  if (!std::all_of(values.begin(), values.end(), is_exact)) return stored();
  if (values.size() <= 1) {
    const Attribute value = named("value", tagged_number("0.a_f64", values.empty() ? 0 : values[0]));
    return add("full", {}, {shape_attribute(type.shape), value, dtype_attribute(dtype), on_cpu()}, type);
  }
  if (dtype == DType::u8 || dtype == DType::i16) return stored();  // Paddle has no kernel for these.
  return add("assign_value", {},
             {int32s("shape", Ints(type.shape.begin(), type.shape.end())), dtype_attribute(dtype),
              numbers("values", "0.a_f64", values), on_cpu()},
             type);
}

Document::Files Document::files() const {
  std::vector<bool> needed(static_cast<size_t>(values_) + 1);
  std::vector<std::string> ops;  // Last first.
  std::set<std::string> refused;
  for (auto entry = entries_.rbegin(); entry != entries_.rend(); ++entry) {
    const auto is_needed = [&](const Operand& value) -> bool { return needed[value.id]; };
    if (entry->kind != Entry::port && std::none_of(entry->results.begin(), entry->results.end(), is_needed))
      continue;
    for (const Operand& input : entry->inputs) needed[input.id] = true;
    if (entry->kind == Entry::refused) refused.insert(entry->text);
    ops.push_back(entry->text);
  }
  std::string problems;
  for (const std::string& what : refused) problems += "\n  " + what;
  require<UnsupportedError>(refused.empty(), "these ops cannot be written as Paddle's:{}", problems);

  Files files;
  const auto store = [&](const std::string& name, const Weight& weight) {
    append_record(files.weights, weight.tensor);
    const int trainable = is_float(weight.value.dtype) ? 1 : 0;
    ops.push_back(text(R"({{"#":"p","A":[0,1,1,{}],"DA":[],"O":{},"OA":[1,{},{}],"QA":[]}})", json_text(name),
                       json_result(weight.value), 1 - trainable, trainable));
  };
  for (const auto& [name, weight] : weights_) {
    if (needed[weight.value.id]) store(name, weight);
  }
  // Paddle refuses an empty weights file, and its users always name one.
  if (files.weights.empty())
    store(free_name("unused"), {{values_ + 1, DType::f32, {1}}, Tensor(DType::f32, {1})});
  std::reverse(ops.begin(), ops.end());
  files.graph = R"({"base_code":{"magic":"pir","trainable":true,"version":3},)"
                R"("program":{"regions":[{"#":"region_0","blocks":[{"#":"block_0","args":[],"ops":)" +
                json_list(ops, [](const std::string& op) { return op; }) + "}]}]}}";
  return files;
}

}  // namespace sampan::formats::writing
