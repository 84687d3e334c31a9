// Reverse-mode differentiation. The tape is a graph of records, each kept alive by what came after it.
#pragma once

#include "eager/variable.h"

namespace sampan::eager {

/// One op that was applied to something that requires a gradient.
class Record {
 public:
  /// What is remembered of an input or an output: always the sizes, and the elements if the gradient reads
  /// them.
  struct Saved {
    DType dtype = DType::f32;
    bool present = false;
    Shape shape{};
    Var kept{};
    uint64_t version = 0;
    /// For an input that wants a gradient, where that goes: to an output of a record, or to a leaf.
    std::shared_ptr<Record> source{};
    int slot = 0;
    Var leaf{};
  };

  /// Makes itself the history of the float outputs. A null input is absent.
  static void add(const Op& op, std::span<const Var* const> inputs, std::span<const Var> outputs);

  explicit Record(Op of) : op(std::move(of)) {}
  /// Takes a long chain apart link by link, as recursion would overflow the stack.
  ~Record();

  Op op;
  /// The inputs, then the outputs. Empty once a backward pass has used them up.
  std::vector<Saved> saved;
  int inputs = 0;
  /// The inputs that want a gradient, as in `Backward`.
  unsigned wanted = 0;
  /// More than that of every record that it reads from.
  int64_t depth = 0;
  /// Outputs whose gradients the user asked to see.
  std::vector<std::weak_ptr<Variable>> watchers;
};

/// Adds to each leaf's gradient that of `root`, weighted by `seed`, or by ones if that is null. Unless
/// `keep_tape`, what the records saved is freed on the way.
void backward(Settings& settings, const Var& root, const Var& seed, bool keep_tape);

/// The sum that backward passes have left. Null if there is none.
Var gradient_of(Settings& settings, Variable& var);
/// With `to_zeros`, a gradient that is there becomes zeros; else it is dropped.
void clear_gradient(Variable& var, bool to_zeros);

}  // namespace sampan::eager
