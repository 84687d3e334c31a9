// Paddle Lite's `.nb`: a header, the graph as a FlatBuffer, and named weights. Slot numbers are those of
// Lite's framework.fbs and param.fbs.
#include <algorithm>

#include "formats/parse/flat_table.h"
#include "formats/parse/legacy.h"
#include "formats/parse/parse.h"

namespace sampan::formats {
namespace {

enum AttributeType : uint8_t {
  one_int,
  one_float,
  one_string,
  ints,
  floats,
  strings,
  one_bool,
  bools,
  one_block,
  one_long,
  longs = 11,
  doubles,
  one_double = 15,
};

Ints get_longs(const FlatTable& table, int slot) {
  Ints values;
  table.for_each_number<int64_t>(slot, [&](int64_t value) { values.push_back(value); });
  return values;
}

void parse_attribute(const FlatTable& table, Operation& operation) {
  Attribute attribute{.name = table.string(0)};
  if (LegacyBuilder::is_bookkeeping(attribute.name)) return;
  const auto add_int = [&](int64_t value) { attribute.add(value); };
  const auto add_float = [&](float value) { attribute.add(value, DType::f32); };
  const auto add_double = [&](double value) { attribute.add(value, DType::f64); };
  switch (table.scalar<int32_t>(1)) {
    case one_int: add_int(table.scalar<int32_t>(2)); break;
    case one_float: add_float(table.scalar<float>(3)); break;
    case one_string: attribute.string = table.string(4); break;
    case ints: table.for_each_number<int32_t>(5, add_int); break;
    case floats: table.for_each_number<float>(6, add_float); break;
    case strings:
      table.for_each_string(7, [&](std::string_view string) {
        if (attribute.string.empty()) attribute.string = string;
      });
      break;
    case one_bool: add_int(table.scalar<uint8_t>(8)); break;
    case bools: table.for_each_number<uint8_t>(9, add_int); break;
    case one_block: operation.blocks.push_back(table.scalar<int32_t>(10)); return;
    case one_long: add_int(table.scalar<int64_t>(11)); break;
    case longs: attribute.ints = get_longs(table, 13); break;
    case one_double: add_double(table.scalar<double>(14)); break;
    case doubles: table.for_each_number<double>(15, add_double); break;
    default: attribute.string = "?";  // Not empty, so that it is refused unless a rule lets it pass.
  }
  // Lite's passes write a block's index as a plain integer.
  if (attribute.name == "sub_block" && attribute.ints.size() == 1) {
    operation.blocks.push_back(static_cast<int>(attribute.ints[0]));
  } else {
    operation.attributes.push_back(std::move(attribute));
  }
}

/// Throws unless Lite chose a CPU kernel for the op.
void require_cpu(const Operation& operation) {
  constexpr std::pair<std::string_view, std::string_view> devices[] = {
      {"3", "CUDA"}, {"5", "OpenCL"}, {"9", "XPU"}, {"17", "Metal"}, {"18", "NNAdapter"}};
  const std::string_view target = LiteKernel(operation).target;
  // Host, x86, Arm and "any".
  if (target.empty() || target == "1" || target == "2" || target == "4" || target == "6") return;
  std::string device = "target " + shown(target);
  for (const auto& [code, name] : devices) {
    if (code == target) device = name;
  }
  fail<UnsupportedError>("the model was optimized for {}; only `.nb` files for Arm and x86 CPUs load",
                         device);
}

void parse_operation(const FlatTable& table, LegacyBuilder& builder) {
  Operation operation{.type = table.string(0)};
  const auto parse_slots = [&](int field, std::vector<Slot>& slots) {
    table.for_each_table(field, [&](const FlatTable& entry) {
      Slot& slot = slots.emplace_back(Slot{entry.string(0)});
      entry.for_each_string(1, [&](std::string_view name) { builder.add_variable(slot, name); });
    });
  };
  parse_slots(1, operation.inputs);
  parse_slots(2, operation.outputs);
  table.for_each_table(3, [&](const FlatTable& attribute) { parse_attribute(attribute, operation); });
  require_cpu(operation);
  builder.add_operation(std::move(operation));
}

Declaration parse_variable(const FlatTable& table) {
  const FlatTable type = table.table(1);
  const FlatTable dense = type.table(2);
  const FlatTable tensor = dense.table(0);
  return {.name = table.string(0),
          .kind = type.scalar<int32_t>(0),
          .persistable = table.scalar<uint8_t>(2) != 0,
          .code = tensor.scalar<int32_t>(0),
          .sizes = get_longs(tensor, 1),
          .lod_levels = dense.scalar<int32_t>(1)};
}

void parse_graph(const FlatTable& root, Program& program) {
  LegacyBuilder builder(program);
  root.for_each_table(0, [&](const FlatTable& block) {
    builder.open_block(block.scalar<int32_t>(1));
    block.for_each_table(2, [&](const FlatTable& variable) { builder.declare(parse_variable(variable)); });
    block.for_each_table(3, [&](const FlatTable& operation) { parse_operation(operation, builder); });
  });
}

/// Lite does not save how many levels of offsets an input has. A model with sequence ops gets one.
void restore_lod_levels(Program& program) {
  const auto needs_offsets = [](const Operation& operation) {
    const std::string_view type = operation.type;
    if (type.starts_with("sequence_")) return type != "sequence_mask" && type != "sequence_unpad";
    return type == "gru" || type == "lstm" || type == "crf_decoding" || type == "match_matrix_tensor";
  };
  if (program.blocks.empty() || std::ranges::none_of(program.blocks[0].operations, needs_offsets)) return;
  for (Variable& variable : program.variables) variable.lod_levels = std::max(variable.lod_levels, 1);
}

void parse_weights(const Source& file, Cursor cursor, int meta_version, uint64_t& allowance,
                   Program& program) {
  std::unordered_map<std::string_view, Variable*> variables;
  for (Variable& variable : program.variables) variables.emplace(variable.name, &variable);

  const auto parse_weight = [&](const FlatTable& parameter) {
    const auto found = variables.find(parameter.string(1));
    if (found == variables.end()) return;
    Variable& variable = *found->second;
    const FlatTable tensor = parameter.table(3);
    Cursor elements(tensor.elements(4));
    try {
      variable.dtype.reset();  // Lite's passes reshape weights and leave their declarations.
      variable.weight =
          take_weight(file, elements, {tensor.scalar<int32_t>(3), get_longs(tensor, 2)}, variable);
    } catch (...) {
      rethrow_at(text("weight \"{}\"", shown(variable.name)), Phase::load);
    }
  };

  if (meta_version == 1) return FlatTable::root(cursor.rest(), allowance).for_each_table(0, parse_weight);
  const auto version = cursor.read<uint16_t>();
  require<UnsupportedError>(version == 0, "the weights have version {}, and we know only 0", version);
  cursor.take(cursor.read<uint16_t>());
  const auto count = Cursor(cursor.take(cursor.read<uint16_t>())).read<uint16_t>();
  for (int i = 0; i < count; ++i) {
    const Bytes record = cursor.take(cursor.read<uint32_t>());
    Cursor buffer(record);
    buffer.take(Cursor(record).read<uint32_t>());
    parse_weight(FlatTable::root(buffer.rest(), allowance));
  }
}

}  // namespace

Program parse_lite(const Source& file) {
  Cursor cursor(file.bytes());
  const int meta_version = cursor.read<uint16_t>();
  const std::string_view padded = as_text(cursor.take(16));
  const std::string release = shown(padded.substr(0, padded.find('\0')));
  require<UnsupportedError>(
      meta_version != 0, "the file is from Paddle Lite 2.6 or older ({}): convert the model again", release);
  require<UnsupportedError>(meta_version <= 2,
                            "the file is `.nb` version {} (Paddle Lite {}), and we know up to 2",
                            meta_version, release);

  Program program{.is_lite = true, .format = "Paddle Lite " + release};
  // Tables share their lists of fields, so a sound file has some bytes read many times.
  uint64_t allowance = uint64_t{8} * file.bytes().size();
  parse_graph(FlatTable::root(cursor.take(cursor.read<uint64_t>()), allowance), program);
  restore_lod_levels(program);
  parse_weights(file, cursor, meta_version, allowance, program);
  return program;
}

}  // namespace sampan::formats
