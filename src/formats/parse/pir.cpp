// PIR as JSON. Each value becomes a variable; the result of an in-place op shares its operand's storage.
#include <rapidjson/document.h>
#include <rapidjson/error/en.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "core/numbers.h"
#include "formats/parse/parse.h"

namespace sampan::formats {
namespace {

constexpr int64_t newest_version = 4;
constexpr size_t max_bytes = size_t{256} << 20;

/// A JSON value whose accessors check its type. Numbers are kept as text, so int64 and double are both exact.
class Json {
 public:
  Json(const rapidjson::Value& value) : value_(&value) {}

  bool is_list() const { return value_->IsArray(); }
  bool is_null() const { return value_->IsNull(); }

  std::optional<Json> find(std::string_view key) const {
    expect(value_->IsObject(), "an object");
    for (const auto& member : value_->GetObject()) {
      if (Json(member.name).string() == key) return member.value;
    }
    return std::nullopt;
  }

  Json operator[](std::string_view key) const {
    const std::optional<Json> found = find(key);
    if (!found) fail<ModelError>("the file is damaged: the key \"{}\" is missing", key);
    return *found;
  }

  std::span<const rapidjson::Value> list() const {
    expect(is_list(), "a list");
    return {value_->Begin(), value_->Size()};
  }

  /// Empty if the key is absent.
  std::span<const rapidjson::Value> list(std::string_view key) const {
    const std::optional<Json> found = find(key);
    return found && !found->is_null() ? found->list() : std::span<const rapidjson::Value>();
  }

  Json at(size_t index) const {
    expect(index < list().size(), "a longer list");
    return list()[index];
  }

  std::string_view string() const {
    expect(value_->IsString(), "a string or a number");
    return {value_->GetString(), value_->GetStringLength()};
  }

  template <class T>
  T number() const {
    if (value_->IsBool()) return value_->GetBool() ? 1 : 0;
    const std::optional<T> value = parse_number<T>(string());
    expect(value.has_value(), "a number in range");
    return *value;
  }

 private:
  static void expect(bool condition, const char* what) {
    require<ModelError>(condition, "the file is damaged: {} was expected", what);
  }

  const rapidjson::Value* value_;
};

std::optional<DType> element_type(std::string_view tag) {
  constexpr std::pair<std::string_view, DType> types[] = {
      {"0.t_f32", DType::f32},   {"0.t_i64", DType::i64},      {"0.t_i32", DType::i32},
      {"0.t_f64", DType::f64},   {"0.t_bool", DType::boolean}, {"0.t_i8", DType::i8},
      {"0.t_ui8", DType::u8},    {"0.t_i16", DType::i16},      {"0.t_f16", DType::f16},
      {"0.t_bf16", DType::bf16}, {"0.t_index", DType::i64}};
  for (const auto& [name, dtype] : types) {
    if (name == tag) return dtype;
  }
  return std::nullopt;
}

void parse_type(Json type, Variable& variable) {
  const std::string_view tag = type["#"].string();
  if (tag == "0.t_dtensor") {
    const Json payload = type["D"];
    Ints sizes;
    for (const Json size : payload.at(1).list()) sizes.push_back(size.number<int64_t>());
    variable.declare(element_type(payload.at(0)["#"].string()), sizes);
  } else if (tag == "0.t_vec") {
    variable.kind = Variable::list;
    variable.length = static_cast<int>(type.list("D").size());
    require<UnsupportedError>(type.list("D").size() <= max_arguments, "a list has more than {} tensors",
                              max_arguments);
  } else {
    variable.kind = tag == "1.t_dense_tensor_array" ? Variable::array : Variable::other;
  }
}

/// Adds one tagged value, which is no `a_array`, to an attribute.
void parse_element(Json tagged, Attribute& attribute) {
  const std::string_view tag = tagged["#"].string();
  if (tag == "0.a_f32" || tag == "0.a_f64") {
    // "VD" spells out INF, -INF and NaN.
    const std::optional<Json> special = tagged.find("VD");
    const Json value = special ? *special : tagged["D"];
    attribute.add(value.is_null() ? NAN : value.number<double>(), tag == "0.a_f32" ? DType::f32 : DType::f64);
  } else if (tag == "0.a_i32" || tag == "0.a_i64" || tag == "0.a_bool" || tag == "0.a_index") {
    attribute.add(tagged["D"].number<int64_t>());
  } else if (tag == "0.a_str" || tag == "1.a_dtype" || tag == "1.a_layout" || tag == "0.a_tensorname") {
    if (attribute.string.empty()) attribute.string = tagged["D"].string();
  } else if (tag == "1.a_intarray") {
    for (const Json value : tagged.list("D")) attribute.add(value.number<int64_t>());
  } else if (tag == "1.a_scalar") {
    const std::string_view dtype = tagged["D"].at(0).string();
    const Json value = tagged["D"].at(1);
    if (dtype.find("int") != std::string_view::npos || dtype == "bool") {
      attribute.add(value.number<int64_t>());
    } else {
      attribute.add(value.is_null() ? NAN : value.number<double>(),
                    dtype == "float32" ? DType::f32 : DType::f64);
    }
  } else if (tag != "NULL") {
    attribute.string = tag;  // Not empty, so that it is refused unless a rule lets it pass.
  }
}

Attribute parse_attribute(Json json) {
  Attribute attribute{.name = json["N"].string()};
  const Json tagged = json["AT"];
  if (tagged["#"].string() == "0.a_array") {
    for (const Json element : tagged.list("D")) parse_element(element, attribute);
  } else {
    parse_element(tagged, attribute);
  }
  return attribute;
}

/// Which operand the first result of an op overwrites, if any. Some ops are marked as in-place only for the
/// statistics that they update in training.
std::optional<size_t> overwritten_operand(std::string_view type) {
  if (type == "assign_out_" || type == "where_") return 1;
  if (type == "array_pop") return 0;
  const bool updates_statistics = type.ends_with("batch_norm_") || type == "rnn_" ||
                                  type.find("quantize") != std::string_view::npos ||
                                  type.starts_with("moving_");
  return type.ends_with('_') && !updates_statistics ? std::optional<size_t>(0) : std::nullopt;
}

class Parser {
 public:
  explicit Parser(Program& program) : program_(program) {}

  int parse_region(Json region, int depth) {
    require<UnsupportedError>(depth <= max_nesting, "blocks are nested more than {} deep", max_nesting);
    require<UnsupportedError>(program_.blocks.size() < max_entries, "there are more than {} blocks",
                              max_entries);
    const int block = static_cast<int>(program_.blocks.size());
    program_.blocks.emplace_back();
    if (region.list("blocks").empty()) return block;
    require<UnsupportedError>(region.list("blocks").size() == 1, "a region has several blocks");
    const Json json = region["blocks"].at(0);
    for (const Json argument : json.list("args")) {
      program_.blocks[block].arguments.push_back(
          define(argument["#"].number<int64_t>(), argument["TT"], block));
    }
    for (const Json op : json.list("ops")) {
      if (op["#"].string() == "p") {
        parse_parameter(op);
      } else {
        parse_operation(op, block, depth);
      }
    }
    return block;
  }

 private:
  int define(int64_t id, Json type, int block) {
    const int variable = program_.add_variable("%" + std::to_string(id), block);
    require<ModelError>(variables_.emplace(id, variable).second, "the value %{} is defined twice", id);
    parse_type(type, program_.variables[variable]);
    return variable;
  }

  void parse_parameter(Json op) {
    const std::string_view name = op["A"].at(3).string();
    const int id = define(op["O"]["%"].number<int64_t>(), op["O"]["TT"], 0);
    Variable& variable = program_.variables[id];
    variable.name = name;
    variable.storage = parameters_.emplace(name, id).first->second;
    const bool persistable = op.list("OA").empty() || op["OA"].at(0).number<int64_t>() != 0;
    variable.stored = persistable && variable.storage == id;
  }

  void parse_operation(Json op, int block, int depth) {
    Operation operation{.type = op["#"].string()};
    for (const Json operand : op.list("I")) {
      Slot& slot = operation.inputs.emplace_back();
      const auto id = operand["%"].number<int64_t>();
      if (id == 0) continue;
      const auto found = variables_.find(id);
      require<ModelError>(found != variables_.end(), "the value %{} is used before it is defined", id);
      slot.variables = {found->second};
    }
    for (const Json result : op.list("O")) {
      Slot& slot = operation.outputs.emplace_back();
      if (const auto id = result["%"].number<int64_t>()) slot.variables = {define(id, result["TT"], block)};
    }
    operation.attributes.reserve(op.list("A").size());
    for (const Json attribute : op.list("A")) operation.attributes.push_back(parse_attribute(attribute));
    for (const Json region : op.list("regions")) operation.blocks.push_back(parse_region(region, depth + 1));

    // Paddle's own ops go by their bare names. Those of other dialects keep the number, as in "0.combine".
    if (operation.type.starts_with("1.")) {
      operation.type.remove_prefix(2);
      share_storage(operation);
      if (operation.type.ends_with('_')) operation.type.remove_suffix(1);
    }
    program_.add_operation(block, std::move(operation));
  }

  void share_storage(const Operation& operation) {
    const std::optional<size_t> operand = overwritten_operand(operation.type);
    if (!operand || *operand >= operation.inputs.size() || operation.outputs.empty()) return;
    for (const int result : operation.outputs[0].variables) {
      for (const int target : operation.inputs[*operand].variables) {
        program_.variables[result].storage = program_.variables[target].storage;
      }
    }
  }

  Program& program_;
  std::unordered_map<int64_t, int> variables_;
  std::unordered_map<std::string_view, int> parameters_;
};

}  // namespace

Program parse_pir(Bytes bytes) {
  require<UnsupportedError>(bytes.size() <= max_bytes, "the graph is larger than {} MiB", max_bytes >> 20);
  const auto buffer = std::make_shared<std::string>(as_text(bytes));
  rapidjson::Document document;
  document.ParseInsitu<rapidjson::kParseIterativeFlag | rapidjson::kParseNumbersAsStringsFlag>(
      buffer->data());
  if (document.HasParseError()) {
    fail<ModelError>("the JSON is {} at byte {}: {}",
                     document.GetErrorOffset() + 1 >= bytes.size() ? "truncated" : "damaged",
                     document.GetErrorOffset(), rapidjson::GetParseError_En(document.GetParseError()));
  }

  const Json file(document);
  const std::optional<Json> header = file.find("base_code");
  require<ModelError>(header && (*header)["magic"].string() == "pir", "this JSON is not a Paddle model");
  const auto version = (*header)["version"].number<int64_t>();
  require<UnsupportedError>(version <= newest_version,
                            "the file is PIR version {}, and we know up to version {} (Paddle 3.3)", version,
                            newest_version);
  const Json region = file["program"]["regions"].at(0);
  require<UnsupportedError>(region.find("#").has_value(),
                            "the file is from a beta of Paddle 3.0: export it again with a release");

  Program program{.dialect = Dialect::pir, .format = text("PIR version {}", version), .text = buffer};
  Parser(program).parse_region(region, 0);
  return program;
}

}  // namespace sampan::formats
