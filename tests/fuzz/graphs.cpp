// Edits a sound model after it is parsed, and runs it. Damaged bytes seldom get past a reader; these edits
// reach the translations, the passes and the ops.
#include <algorithm>
#include <random>

#include "formats/import/importer.h"
#include "formats/parse/parse.h"
#include "harness.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace sampan::fuzz {
namespace {

using namespace formats;

template <class List>
auto& one_of(List& list, Choices& choices) {
  require(std::size(list) > 0, "there is nothing to edit");
  return list[choices.below(std::size(list))];
}

void edit_attribute(Attribute& attribute, Choices& choices) {
  static constexpr std::string_view words[] = {
      "",      "SAME", "VALID", "NHWC",    "NCHW",    "avg",      "max",    "reflect", "nearest", "int32",
      "int64", "bool", "LSTM",  "float64", "float16", "circular", "border", "element", "GRU",     "relu"};
  if (!attribute.string.empty()) {
    attribute.string = one_of(words, choices);
  } else if (attribute.size() == 0 || choices.below(8) == 7) {
    attribute.add(choices.integer());
  } else if (attribute.ints.empty()) {
    one_of(attribute.numbers, choices) = choices.number();
  } else if (choices.below(8) == 7) {
    attribute.ints.pop_back();
  } else {
    one_of(attribute.ints, choices) = choices.integer();
  }
}

void edit_variable(Variable& variable, Choices& choices) {
  Ints sizes(variable.shape.begin(), variable.shape.end());
  const auto size = static_cast<int64_t>(choices.below(6));
  switch (choices.below(sizes.empty() ? 3 : 5)) {
    case 0: break;
    case 1: variable.dtype = static_cast<DType>(choices.below(static_cast<size_t>(DType::f64) + 1)); break;
    case 2: sizes.push_back(size); break;
    case 3: sizes.pop_back(); break;
    default: one_of(sizes, choices) = size;
  }
  variable.declare(variable.dtype, sizes);
  if (variable.weight.defined() && variable.dtype && variable.shape.count() >= 0 &&
      variable.shape.count() < 1 << 16) {
    variable.weight = choices.tensor(*variable.dtype, variable.shape);
  }
}

void edit(Program& program, const std::vector<std::string>& op_names, Choices& choices) {
  Operation& operation = one_of(one_of(program.blocks, choices).operations, choices);
  switch (choices.below(12)) {
    case 0: operation.type = one_of(op_names, choices); break;
    case 1: one_of(operation.inputs, choices).variables.clear(); break;
    case 2: one_of(operation.outputs, choices).variables.clear(); break;
    case 3: one_of(operation.attributes, choices) = {}; break;
    case 4: {
      const int other = one_of(program.variables, choices).storage;
      one_of(one_of(operation.inputs, choices).variables, choices) = other;
      break;
    }
    case 5:
    case 6:
    case 7:
      edit_variable(program.variables[one_of(one_of(operation.inputs, choices).variables, choices)], choices);
      break;
    default: edit_attribute(one_of(operation.attributes, choices), choices);
  }
}

}  // namespace
}  // namespace sampan::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace sampan;
  static const std::vector<std::string> op_names[] = {formats::supported_ops(formats::Dialect::legacy),
                                                      formats::supported_ops(formats::Dialect::pir)};
  const fuzz::Case input(data, size);
  fuzz::Choices choices(input.choices);
  try {
    formats::Program program = formats::parse(formats::Source(input.graph));
    if (!program.is_lite) formats::load_combined_weights(program, formats::Source(input.weights));
    for (size_t edits = choices.below(4); edits > 0; --edits) {
      fuzz::edit(program, op_names[static_cast<int>(program.dialect)], choices);
    }
    fuzz::exercise(formats::import_program(program), choices);
  } catch (const Error&) {
  }
  return 0;
}

/// Leaves the model as it is. Half the time the choices are drawn afresh, since one early byte changes the
/// meaning of all the rest.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  const size_t model = size - sampan::fuzz::Case(data, size).choices.size();
  const size_t room = std::min<size_t>(max_size - model, 48);
  if (room == 0) return size;
  if (seed % 2 == 0 && size > model)
    return model + LLVMFuzzerMutate(data + model, std::min(size - model, room), room);
  std::minstd_rand random(seed);
  const size_t count = 1 + random() % room;
  std::generate_n(data + model, count, [&] { return static_cast<uint8_t>(random() >> 8); });
  return model + count;
}
