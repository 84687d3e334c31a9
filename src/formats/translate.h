// Translating Paddle's operators into ours.
//
// To add an op, write a function in a file of translate/, and give it a line in that file's table:
//
//   void translate_roll(Site& op) { op.set(roll(op.input("x"), op.ints_value("shifts"), op.ints("axis"))); }
//   ...
//   Rules moving_rules() {
//     return {{"roll", "roll", "x=X shifts=ShiftsTensor|shifts", translate_roll},
//             {"top_k_v2", "topk", "x=X k=K|k ; sorted -> Out Indices", translate_top_k}};
//   }
//
// A new table is named in translate/tables.cpp. A line holds the op's legacy names (which `.nb` files use
// too), its PIR names, its signature and the function. Several names are separated by spaces; a dialect that
// lacks the op, or needs a line of its own, has "". PIR's in-place forms (`relu_`) need no name. The
// signature is
//
//   OPERANDS ; OTHERS -> OUTPUTS
//
// - OPERANDS are PIR's operands, in order. OTHERS are the remaining arguments that need a mention.
// - Each is `name` or `name=A|B|c`. The function asks for `name`, and gets the first that is present among:
//   the PIR operand at that place, the legacy slots or attributes `A`, `B` and `c`, and the attribute `name`.
//   So an attribute with one spelling needs no mention, and the function never cares how an argument came.
// - OUTPUTS are the legacy slots, in the order of PIR's results, with `_` for a gap. The default is `Out`.
//
// An input or an attribute that is neither mentioned nor read makes the model unsupported, unless it is
// empty, zero or false, or means nothing in any op (`use_cudnn`, `op_role`...). Mention those that cannot
// change the result, such as `sorted` above. So always read an attribute whose default is true or not zero:
// otherwise a file that switches it off would load, and give wrong results.
//
// Throw with `require` and `fail`, giving the reason only; use UnsupportedError for a valid op that we lack.
#pragma once

#include "ops/op.h"

namespace sampan::formats {

enum class Dialect : uint8_t { legacy, pir };

/// One op of a file, as its translation sees it. A getter with no fallback throws if the argument is absent.
class Site {
 public:
  struct State;
  explicit Site(State& state) : state_(state) {}

  bool is_legacy() const;
  /// The op's name in the file, less PIR's dialect and in-place mark.
  std::string_view type() const;
  /// The rule's `variant`, for a function that serves several ops.
  template <class T = int>
  T variant() const {
    return static_cast<T>(raw_variant());
  }
  /// For constants, and ops with no inputs.
  Builder& graph() const;

  /// Whether the argument is present, and not an empty list or string.
  bool has(std::string_view name) const;
  /// Whether it is present and its elements are known at load, as the plain getters below demand.
  bool is_known(std::string_view name) const;

  // Tensors.
  Value input(std::string_view name) const;
  /// An absent Value if there is none.
  Value optional(std::string_view name) const;
  /// A slot with any number of variables, or a PIR vector. Empty if absent.
  Values list(std::string_view name) const;

  // Arguments that may be computed at run time.
  /// int64 [n], from a list of numbers, a tensor, or a list of one-element tensors.
  Value ints_value(std::string_view name) const;
  /// A vector of `dtype`, likewise.
  Value vector_value(std::string_view name, DType dtype) const;
  /// A 0-d tensor of `dtype`, from a number or a one-element tensor.
  Value scalar_value(std::string_view name, DType dtype) const;
  Value scalar_value(std::string_view name, DType dtype, double fallback) const;

  // Arguments that must be known at load: attributes of any width, or constant operands. One that is computed
  // at run time throws UnsupportedError. A single number serves as a list of one, and the reverse.
  int64_t integer(std::string_view name) const;
  int64_t integer(std::string_view name, int64_t fallback) const;
  double number(std::string_view name) const;
  double number(std::string_view name, double fallback) const;
  bool flag(std::string_view name, bool fallback = false) const;
  Ints ints(std::string_view name) const;
  Ints ints(std::string_view name, const Ints& fallback) const;
  /// Empty if absent.
  std::vector<double> numbers(std::string_view name) const;
  std::string string(std::string_view name, std::string_view fallback = "") const;
  /// Which of `choices` a string is. If it is absent, the first; if none of them, UnsupportedError.
  int choice(std::string_view name, std::initializer_list<std::string_view> choices) const;
  /// From a legacy code or a PIR name. `fallback` also stands for -1 and "Undefined".
  DType dtype(std::string_view name, DType fallback) const;

  // Outputs. One that is not set is an error only if something reads it. Where a legacy file declares [1] for
  // an output that is set to a 0-d value, as files up to Paddle 2.4 do, it becomes [1].
  void set(Value value) { set(0, value); }
  void set(int output, Value value);
  /// A slot with several variables, or a PIR vector.
  void set_list(int output, const Values& values);
  /// How many variables the file gives this output: 0 if it has no such slot, and a PIR vector's length.
  int output_count(int output = 0) const;
  /// Whether another op reads the output, or the model gives it.
  bool is_used(int output) const;
  /// The dtype and shape that the file declares for an output. Its sizes are only hints.
  std::optional<Type> declared(int output = 0) const;

  // Old sequence models. For each level, outermost first, an int64 vector holds where the sequences start and
  // then the end. It is empty at run time if the caller gave no offsets.
  /// The offsets that travel with an input, or with one `item` of a slot: no levels if it has none.
  Values lod(std::string_view name, int item = 0) const;
  /// Without this call, an output takes the offsets of the first of OPERANDS that has any.
  void set_lod(int output, const Values& levels, int item = 0);

  /// For the importer's own rules.
  State& state() const { return state_; }

 private:
  int raw_variant() const;

  State& state_;
};

struct Rule {
  std::string_view legacy, pir, signature;
  void (*translate)(Site& op);
  int variant = 0;

  std::string_view names(Dialect dialect) const { return dialect == Dialect::legacy ? legacy : pir; }
};

using Rules = std::vector<Rule>;

struct RuleTable {
  std::string_view name;
  /// Null in a build that was trimmed of it.
  Rules (*rules)();
};

std::span<const RuleTable> rule_tables();
/// The lines of all tables.
Rules all_rules();
/// The names of all the ops that load, sorted.
std::vector<std::string> supported_ops(Dialect dialect);

}  // namespace sampan::formats
