#include "formats/parse/program.h"

#include <algorithm>

namespace sampan::formats {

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

LiteKernel::LiteKernel(const Operation& operation) {
  const Attribute* kernel = operation.attribute("__@kernel_type_attr@__");
  std::string_view rest = kernel ? kernel->string : "";
  take_word(rest, '/');
  for (std::string_view* part : {&alias, &target, &precision}) *part = take_word(rest, '/');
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

}  // namespace sampan::formats
