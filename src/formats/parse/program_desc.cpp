// Field numbers are those of Paddle's framework.proto.

#include "formats/parse/legacy.h"
#include "formats/parse/parse.h"
#include "formats/protobuf.h"

namespace sampan::formats {
namespace {

/// 3.3.999, as major * 1000000 + minor * 1000 + patch.
constexpr int64_t newest_version = 3'003'999;

bool is_packed(const Message& message) {
  return message.wire_type() == protozero::pbf_wire_type::length_delimited;
}

/// Each of these reads one element of a repeated field, or a packed run of them.
void get_ints(Message& message, FunctionRef<void(int64_t)> add) {
  if (!is_packed(message)) return add(message.get_int64());
  for (const int64_t value : message.get_packed_int64()) add(value);
}

void get_floats(Message& message, Attribute& attribute) {
  if (!is_packed(message)) return attribute.add(message.get_float(), DType::f32);
  for (const float value : message.get_packed_float()) attribute.add(value, DType::f32);
}

void get_doubles(Message& message, Attribute& attribute) {
  if (!is_packed(message)) return attribute.add(message.get_double(), DType::f64);
  for (const double value : message.get_packed_double()) attribute.add(value, DType::f64);
}

void parse_scalar(Message message, Attribute& attribute) {
  while (message.next()) {
    switch (message.tag()) {
      case 2:
      case 3: attribute.add(message.get_int64()); break;
      case 4: attribute.add(message.get_double(), DType::f64); break;
      case 5: fail<UnsupportedError>("the attribute \"{}\" is a complex number", shown(attribute.name));
      default: message.skip();
    }
  }
}

void parse_attribute(Message message, LegacyBuilder& builder, Operation& operation) {
  Attribute attribute;
  Slot variables;
  while (message.next()) {
    switch (message.tag()) {
      case 1:
        attribute.name = get_string(message);
        // Call stacks are most of a file.
        if (LegacyBuilder::is_bookkeeping(attribute.name)) return;
        break;
      case 3:
      case 6:
      case 10:
      case 11:
      case 13:
      case 15: get_ints(message, [&](int64_t value) { attribute.add(value); }); break;
      case 4:
      case 7: get_floats(message, attribute); break;
      case 16:
      case 19: get_doubles(message, attribute); break;
      case 5:
      case 8: {
        const std::string_view string = get_string(message);
        if (attribute.string.empty()) attribute.string = string;
        break;
      }
      case 12: operation.blocks.push_back(message.get_int32()); return;
      case 17:
      case 18: builder.add_variable(variables, get_string(message)); break;
      case 20:
      case 21: parse_scalar(message.get_message(), attribute); break;
      default: message.skip();
    }
  }
  if (variables.variables.empty()) {
    operation.attributes.push_back(std::move(attribute));
  } else {  // The value comes from variables at run time, as an input's does.
    variables.name = attribute.name;
    operation.inputs.push_back(std::move(variables));
  }
}

Slot parse_slot(Message message, LegacyBuilder& builder) {
  Slot slot;
  while (message.next()) {
    switch (message.tag()) {
      case 1: slot.name = get_string(message); break;
      case 2: builder.add_variable(slot, get_string(message)); break;
      default: message.skip();
    }
  }
  return slot;
}

void parse_operation(Message message, LegacyBuilder& builder) {
  Operation operation;
  while (message.next() && operation.attributes.size() <= max_arguments &&
         operation.inputs.size() <= max_arguments && operation.outputs.size() <= max_arguments) {
    switch (message.tag()) {
      case 1: operation.inputs.push_back(parse_slot(message.get_message(), builder)); break;
      case 2: operation.outputs.push_back(parse_slot(message.get_message(), builder)); break;
      case 3: operation.type = get_string(message); break;
      case 4: parse_attribute(message.get_message(), builder, operation); break;
      default: message.skip();
    }
  }
  builder.add_operation(std::move(operation));
}

void parse_lod_desc(Message message, Declaration& declaration) {
  while (message.next()) {
    if (message.tag() == 1) {
      TensorDesc desc = parse_tensor_desc(get_string(message));
      declaration.code = desc.code;
      declaration.sizes = std::move(desc.sizes);
    } else if (message.tag() == 2) {
      declaration.lod_levels = message.get_int64();
    } else {
      message.skip();
    }
  }
}

void parse_variable_type(Message message, Declaration& declaration) {
  while (message.next()) {
    switch (message.tag()) {
      case 1: declaration.kind = message.get_int64(); break;
      case 3:
      case 4: parse_lod_desc(message.get_message(), declaration); break;
      default: message.skip();
    }
  }
}

Declaration parse_variable(Message message) {
  Declaration declaration;
  while (message.next()) {
    switch (message.tag()) {
      case 1: declaration.name = get_string(message); break;
      case 2: parse_variable_type(message.get_message(), declaration); break;
      case 3: declaration.persistable = message.get_int64() != 0; break;
      default: message.skip();
    }
  }
  return declaration;
}

int64_t integer_field(Message message, protozero::pbf_tag_type tag) {
  return message.next(tag) ? message.get_int64() : 0;
}

void parse_block(const Message& block, LegacyBuilder& builder) {
  builder.open_block(integer_field(block, 2));
  for (Message message = block; message.next(3);) builder.declare(parse_variable(message.get_message()));
  for (Message message = block; message.next(4);) parse_operation(message.get_message(), builder);
}

void parse_op_versions(Message map, LegacyBuilder& builder) {
  while (map.next(1)) {
    Message name = map.get_message();
    Message version = name;
    if (name.next(1) && version.next(2)) {
      builder.note_version(get_string(name), integer_field(version.get_message(), 1));
    }
  }
}

/// Such as "ProgramDesc of Paddle 2.6.2". Many files have no version.
std::string describe_version(Message program) {
  const int64_t version = program.next(4) ? integer_field(program.get_message(), 1) : 0;
  if (version < 1'000'000) return "ProgramDesc";
  const std::string release = text("{}.{}.{}", version / 1'000'000, version / 1000 % 1000, version % 1000);
  require<UnsupportedError>(version <= newest_version, "the file is from Paddle {}, and we know up to 3.3",
                            release);
  return "ProgramDesc of Paddle " + release;
}

}  // namespace

TensorDesc parse_tensor_desc(std::string_view bytes) try {
  TensorDesc desc;
  for (Message message = open(bytes); message.next();) {
    switch (message.tag()) {
      case 1: desc.code = message.get_int64(); break;
      case 2: get_ints(message, [&](int64_t size) { desc.sizes.push_back(size); }); break;
      default: message.skip();
    }
  }
  return desc;
} catch (const protozero::exception&) {
  fail<ModelError>("the description of a tensor is damaged");
}

Program parse_program_desc(Bytes bytes) try {
  const Message file = open(as_text(bytes));
  Program program{.format = describe_version(file)};
  LegacyBuilder builder(program);
  for (Message message = file; message.next(1);) parse_block(message.get_message(), builder);
  if (Message message = file; message.next(5)) parse_op_versions(message.get_message(), builder);
  return program;
} catch (const protozero::end_of_buffer_exception&) {
  fail<ModelError>("the file is truncated or damaged: a field runs past its end");
} catch (const protozero::exception&) {
  fail<ModelError>("the file is damaged: it is not a valid ProgramDesc");
}

}  // namespace sampan::formats
