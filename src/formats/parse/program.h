// A model as its file describes it, in one form for all three formats. Names point into the file's bytes.
#pragma once

#include <deque>
#include <optional>
#include <set>

#include "formats/limits.h"
#include "formats/translate.h"
#include "formats/words.h"

namespace sampan::formats {

/// A number, a string or a list of numbers. Of a list of strings, only the first is kept.
struct Attribute {
  std::string_view name;
  /// int64 if the elements are in `ints`; else the width that the file gives to `numbers`.
  DType dtype = DType::i64;
  Ints ints{};
  std::vector<double> numbers{};
  std::string_view string{};

  void add(int64_t value);
  void add(double value, DType width);
  size_t size() const { return ints.size() + numbers.size(); }
};

/// A legacy slot, or a PIR operand or result, which has no name and at most one variable.
struct Slot {
  std::string_view name;
  std::vector<int> variables{};
};

struct Operation {
  std::string_view type;
  std::vector<Slot> inputs{}, outputs{};
  std::vector<Attribute> attributes{};
  std::vector<int> blocks{};

  /// Null if there is none.
  const Attribute* attribute(std::string_view name) const;
};

/// Storage that ops read and write, any number of times.
struct Variable {
  enum Kind : uint8_t { tensor, array, list, other };

  std::string name;
  /// The block that it lives in.
  int block = 0;
  /// Itself; or, for the result of an in-place op, the variable that was overwritten.
  int storage = 0;
  Kind kind = tensor;
  /// Empty if the file declares no type that we have; then `shape` means nothing.
  std::optional<DType> dtype{};
  Shape shape{};
  int lod_levels = 0;
  /// The length of a list.
  int length = 0;
  /// Whether the weights have a record for it.
  bool stored = false;
  Tensor weight{};

  /// Sets `dtype` and `shape`, if we can represent them.
  void declare(std::optional<DType> type, const Ints& sizes);
};

struct Block {
  std::vector<int> arguments;
  std::vector<Operation> operations;
};

struct Program {
  Dialect dialect = Dialect::legacy;
  /// From a `.nb` file.
  bool is_lite = false;
  std::string format;
  std::deque<Variable> variables;
  std::deque<Block> blocks;
  size_t operation_count = 0;
  /// The ops that the file defines in a newer version than we know.
  std::set<std::string_view> newer_ops;
  /// Keeps the names alive, if they do not point into the file itself.
  std::shared_ptr<const void> text;

  /// These two enforce the limits.
  int add_variable(std::string name, int block);
  void add_operation(int block, Operation operation);
};

/// The kernel that Lite chose for an op, which the file names as `op/alias/target/precision/layout`. In
/// other formats, all the parts are empty.
struct LiteKernel {
  explicit LiteKernel(const Operation& operation);

  bool is_int8() const { return precision == "2"; }

  std::string_view alias, target, precision;
};

/// The dtype for one of Paddle's element codes.
std::optional<DType> dtype_of_code(int64_t code);

}  // namespace sampan::formats
