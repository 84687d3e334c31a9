// A model as its file describes it, in one form for all three formats. Names point into the file's bytes.
#pragma once

#include <deque>
#include <optional>
#include <set>

#include "formats/translate.h"

namespace sampan::formats {

using Bytes = std::span<const std::byte>;

inline std::string_view as_text(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// The most ops, and the most variables, in one model.
constexpr size_t max_entries = 1 << 20;
/// The most attributes, and the most input or output slots, of one op.
constexpr size_t max_arguments = 4096;
/// How deep blocks may lie inside one another.
constexpr int max_nesting = 16;
constexpr int max_lod_levels = 8;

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

  /// Both enforce the limits.
  int add_variable(std::string name, int block);
  void add_operation(int block, Operation operation);
};

/// One part of the kernel that Lite chose for an op, `op/alias/target/precision/layout`. Empty if there is
/// none.
std::string_view lite_kernel_part(const Operation& operation, int index);

/// Cuts the part up to the first `separator`, or all, off the front of `words`.
std::string_view take_word(std::string_view& words, char separator);

/// The dtype for one of Paddle's element codes.
std::optional<DType> dtype_of_code(int64_t code);

/// Text from a file, fit for a message: cut short, and with control characters and broken UTF-8 escaped.
std::string shown(std::string_view name);

}  // namespace sampan::formats
