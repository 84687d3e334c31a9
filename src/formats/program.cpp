#include "formats/program.h"

#include <algorithm>

namespace sampan::formats {
namespace {

/// The length of the printable character that `rest` starts with, or 0 if it starts with anything else.
size_t printable_length(std::string_view rest) {
  const auto byte = [&](size_t i) { return i < rest.size() ? static_cast<unsigned char>(rest[i]) : 0; };
  const int lead = byte(0);
  if (lead < 0x80) return lead >= 0x20 && lead != 0x7f ? 1 : 0;
  if (lead < 0xc2 || lead > 0xf4) return 0;
  // These bounds on the second byte rule out control characters, overlong forms and surrogates.
  const int low = lead == 0xc2 || lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  const int high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
  if (byte(1) < low || byte(1) > high) return 0;
  const size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  for (size_t i = 2; i < length; ++i) {
    if ((byte(i) & 0xc0) != 0x80) return 0;
  }
  return length;
}

}  // namespace

void Attribute::add(int64_t value) {
  if (numbers.empty()) {
    ints.push_back(value);
  } else {
    numbers.push_back(static_cast<double>(value));
  }
}

void Attribute::add(double value, DType width) {
  for (const int64_t earlier : ints) numbers.push_back(static_cast<double>(earlier));
  ints.clear();
  numbers.push_back(value);
  dtype = width;
}

const Attribute* Operation::attribute(std::string_view name) const {
  const auto found = std::ranges::find(attributes, name, &Attribute::name);
  return found == attributes.end() ? nullptr : &*found;
}

void Variable::declare(std::optional<DType> type, const Ints& sizes) {
  if (sizes.size() > Shape::max_rank) return;
  dtype = type;
  shape = {};
  for (const int64_t size : sizes) shape.push_back(std::max(size, Shape::dynamic));
}

int Program::add_variable(std::string name, int block) {
  require<UnsupportedError>(variables.size() < max_entries, "there are more than {} variables", max_entries);
  const int id = static_cast<int>(variables.size());
  variables.push_back({.name = std::move(name), .block = block, .storage = id});
  return id;
}

void Program::add_operation(int block, Operation operation) {
  require<UnsupportedError>(++operation_count <= max_entries, "there are more than {} ops", max_entries);
  require<UnsupportedError>(std::max({operation.inputs.size(), operation.outputs.size(),
                                      operation.attributes.size()}) <= max_arguments,
                            "an op has more than {} inputs, outputs or attributes", max_arguments);
  blocks[block].operations.push_back(std::move(operation));
}

std::string_view lite_kernel_part(const Operation& operation, int index) {
  const Attribute* kernel = operation.attribute("__@kernel_type_attr@__");
  std::string_view rest = kernel ? kernel->string : "";
  for (int i = 0; i < index; ++i) take_word(rest, '/');
  return take_word(rest, '/');
}

std::string_view take_word(std::string_view& words, char separator) {
  const std::string_view word = words.substr(0, words.find(separator));
  words.remove_prefix(std::min(word.size() + 1, words.size()));
  return word;
}

std::optional<DType> dtype_of_code(int64_t code) {
  switch (code) {
    case 0: return DType::boolean;
    case 1: return DType::i16;
    case 2: return DType::i32;
    case 3: return DType::i64;
    case 4: return DType::f16;
    case 5: return DType::f32;
    case 6: return DType::f64;
    case 20: return DType::u8;
    case 21: return DType::i8;
    case 22: return DType::bf16;
    default: return std::nullopt;
  }
}

std::string shown(std::string_view name) {
  constexpr size_t longest = 256;
  std::string result;
  while (!name.empty() && result.size() < longest) {
    const size_t length = printable_length(name);
    if (length == 0) {
      result += text("\\x{:02x}", static_cast<int>(static_cast<unsigned char>(name[0])));
    } else {
      result += name.substr(0, length);
    }
    name.remove_prefix(std::max<size_t>(length, 1));
  }
  return name.empty() ? result : result + "...";
}

}  // namespace sampan::formats
