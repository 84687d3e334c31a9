#include "formats/write/document.h"

#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "formats/parse/program.h"

namespace sampan::formats::writing {
namespace {

/// A constant with more elements goes into the weights file.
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

std::string json_tensor_type(const Type& type) {
  constexpr const char* names[] = {"bool", "i8", "ui8", "i16", "i32", "i64", "f16", "bf16", "f32", "f64"};
  return tagged("0.t_dtensor", text(R"([{{"#":"0.t_{}"}},{},"NCHW",[],0])",
                                    names[static_cast<int>(type.dtype)], json_sizes(type.shape)));
}

std::string json_type(const Operand& value) {
  return value.items.empty() ? json_tensor_type({value.dtype, value.shape})
                             : tagged("0.t_vec", json_list(value.items, json_tensor_type));
}

std::string json_result(const Operand& value) {
  return text(R"({{"%":{},"TT":{}}})", value.id, json_type(value));
}

/// `more` is further members, each after a comma.
std::string json_op(std::string_view op, const Operands& inputs, const Attributes& attributes,
                    const Operands& results, std::string_view more = "") {
  const auto flows = [](const Operand&) { return tagged("0.a_bool", "false"); };
  return text(
      R"({{"#":"{}","A":{},"I":{},"O":{},"OA":[{}]{}}})", op,
      json_list(attributes, [](const Attribute& attribute) { return attribute.json; }),
      json_list(inputs, [](const Operand& input) { return text(R"({{"%":{}}})", input.id); }),
      json_list(results, json_result),
      results.empty() ? "" : named("stop_gradient", tagged("0.a_array", json_list(results, flows))).json,
      more);
}

std::string json_region(int number, std::string_view arguments, std::string_view ops) {
  return text(R"({{"#":"region_{0}","blocks":[{{"#":"block_{0}","args":{1},"ops":[{2}]}}]}})", number,
              arguments, ops);
}

Operands operands_like(const Types& types) {
  Operands values;
  for (const Type& type : types) values.push_back({0, type.dtype, type.shape});
  return values;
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
Attribute float64(std::string_view name, double value) {
  return named(name, tagged_number("0.a_f64", value));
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
  Operands values = operands_like(types);
  for (Operand& value : values) value.id = ++values_;
  return values;
}

Operands Document::add_once(std::string_view op, const Operands& inputs, const Attributes& attributes,
                            Operands results) {
  for (Operand& value : results) value.id = ++values_;
  const auto [twin, is_new] = written_.try_emplace(json_op(op, inputs, attributes, {}), results);
  if (is_new) entries_.push_back({json_op(op, inputs, attributes, results), inputs, results});
  return twin->second;
}

Operands Document::add_like(std::string_view op, const Operands& inputs, const Attributes& attributes,
                            Operands results) {
  return add_once(text("1.{}", op), inputs, attributes, std::move(results));
}

Operands Document::add_all(std::string_view op, const Operands& inputs, const Attributes& attributes,
                           const Types& results) {
  return add_like(op, inputs, attributes, operands_like(results));
}

Operands Document::stand_in(std::string_view op, const std::string& reason, const Operands& inputs,
                            const Attributes& attributes, const Types& results) {
  Operands values = new_values(results);
  entries_.push_back(
      {json_op(text("1.sampan_{}", op), inputs, attributes, values), inputs, values, {reason}});
  return values;
}

Operand Document::list(const Operands& items) {
  Operand all;
  for (const Operand& item : items) all.items.push_back({item.dtype, item.shape});
  return add_once("0.combine", items, {}, {all})[0];
}

Operands Document::items(const Operand& list) {
  return add_once("0.split", {list}, {}, operands_like(list.items));
}

Document::Block Document::block(const Types& arguments, FunctionRef<Operands(const Operands&)> fill) {
  // The ops around a block can be read in it, but not the other way.
  std::vector<Entry> outer = std::exchange(entries_, {});
  std::map<std::string, Operands> written = written_;
  const int number = ++blocks_;
  Operands given = new_values(arguments);
  for (Operand& argument : given) argument.id = -argument.id;
  const Operands yielded = fill(given);
  entries_.push_back({.json = json_op("2.yield", yielded, {}, {}), .reads = yielded, .is_root = true});
  Block result = needed_entries();
  const auto json_argument = [](const Operand& value) {
    return text(R"({{"#":{},"TT":{}}})", value.id, json_type(value));
  };
  result.json = json_region(number, json_list(given, json_argument), result.json);
  entries_ = std::move(outer);
  written_ = std::move(written);
  return result;
}

Operands Document::add_control(std::string_view op, const Operands& inputs, const std::vector<Block>& blocks,
                               const Types& results) {
  Entry entry{.reads = inputs, .results = new_values(results)};
  for (const Block& inner : blocks) {
    entry.reads.insert(entry.reads.end(), inner.reads.begin(), inner.reads.end());
    entry.lacking.insert(inner.lacking.begin(), inner.lacking.end());
  }
  entry.json = json_op(text("1.{}", op), inputs, {}, entry.results,
                       R"(,"regions":)" + json_list(blocks, [](const Block& inner) { return inner.json; }));
  return entries_.emplace_back(std::move(entry)).results;
}

Operand Document::input(const std::string& name, DType dtype, const Shape& shape) {
  require(names_.insert(name).second, "two inputs are named \"{}\"", shown(name));
  const Operand value =
      add("data", {}, {word("name", name), shape_attribute(shape), dtype_attribute(dtype), on_cpu()},
          {dtype, shape});
  entries_.back().is_root = true;
  named_.insert(value.id);
  return value;
}

void Document::output(const std::string& name, Operand value) {
  const Type type{value.dtype, value.shape};
  // Paddle renames the variable that it fetches, so each output needs one of its own.
  while (!named_.insert(value.id).second) value = add("assign", {value}, {}, type);
  const std::string free = *names_.insert(free_name(name)).first;
  add("fetch", {value}, {word("name", free), int32("col", outputs_++)}, type);
  entries_.back().is_root = true;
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
    const Attribute value = float64("value", values.empty() ? 0 : values[0]);
    return add("full", {}, {shape_attribute(type.shape), value, dtype_attribute(dtype), on_cpu()}, type);
  }
  if (dtype == DType::u8 || dtype == DType::i16) return stored();  // Paddle has no kernel for these.
  return add("assign_value", {},
             {int32s("shape", Ints(type.shape.begin(), type.shape.end())), dtype_attribute(dtype),
              numbers("values", "0.a_f64", values), on_cpu()},
             type);
}

Document::Block Document::needed_entries() const {
  Block block;
  std::set<int> needed;
  std::vector<const Entry*> kept;  // Last first.
  for (auto entry = entries_.rbegin(); entry != entries_.rend(); ++entry) {
    const auto is_needed = [&](const Operand& value) { return needed.contains(value.id); };
    if (!entry->is_root && std::none_of(entry->results.begin(), entry->results.end(), is_needed)) continue;
    for (const Operand& input : entry->reads) {
      if (needed.insert(input.id).second) block.reads.push_back(input);
    }
    block.lacking.insert(entry->lacking.begin(), entry->lacking.end());
    kept.push_back(&*entry);
  }
  for (; !kept.empty(); kept.pop_back()) block.json += kept.back()->json + (kept.size() > 1 ? "," : "");
  return block;
}

Document::Files Document::files() const {
  const Block top = needed_entries();
  std::set<int> needed;
  for (const Operand& value : top.reads) needed.insert(value.id);
  Files files{.lacking = top.lacking};
  std::string parameters;
  const auto store = [&](const std::string& name, const Weight& weight) {
    append_record(files.weights, weight.tensor);
    const int trainable = is_float(weight.value.dtype) ? 1 : 0;
    parameters += text(R"({{"#":"p","A":[0,1,1,{}],"DA":[],"O":{},"OA":[1,{},{}],"QA":[]}},)",
                       json_text(name), json_result(weight.value), 1 - trainable, trainable);
  };
  for (const auto& [name, weight] : weights_) {
    if (needed.contains(weight.value.id)) store(name, weight);
  }
  // Paddle refuses an empty weights file, and its users always name one.
  if (files.weights.empty())
    store(free_name("unused"), {{values_ + 1, DType::f32, {1}}, Tensor(DType::f32, {1})});
  files.graph = R"({"base_code":{"magic":"pir","trainable":true,"version":3},"program":{"regions":[)" +
                json_region(0, "[]", parameters + top.json) + "]}}";
  return files;
}

}  // namespace sampan::formats::writing
