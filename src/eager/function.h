// The functions of `sampan.ops`. To add one, write an entry in a table in functions/, name it in
// python/sampan/nn/functional.py if Paddle has it there, and run scripts/write_stubs.py. The binding, the
// docstring and the stub all come from its signature, which is Python's with these types:
//
//   Tensor                        a tensor or an array
//   Operand                       the same, or a number, which takes the other operand's dtype
//   Tensors                       a list of tensors or arrays; for a parameter `*name`, all further arguments
//   Sizes                         integers or integer tensors, which may be unknown in a trace
//   Ints, Floats                  one number or a list, nested or not
//   Padding                       Ints, "SAME" or "VALID"
//   int, float, bool, str, DType
//
// Any parameter whose default is None also takes None, and every function passes over Paddle's `name=` and
// `out=None`. The parameters before a `*` must be Paddle's first ones, in its order. The result is a Tensor,
// a list of Tensors, or Any: one tensor or else a tuple of them.
#pragma once

#include <algorithm>

#include "eager/session.h"

namespace sampan::eager {

/// One argument, in the member that its type calls for.
struct Argument {
  /// False for None.
  bool given = false;
  /// For an Operand: whether it came as a number.
  bool is_number = false;
  /// Tensor, Operand, and Sizes as an int64 vector.
  Value value{};
  Values values{};
  /// An int, or a bool as 0 or 1. For Ints, 1 if they came as a lone number.
  int64_t integer = 0;
  /// A float, or an Operand that came as a number.
  double number = 0;
  Ints ints{};
  std::vector<double> floats{};
  /// A str, or a Padding that came as one.
  std::string_view word{};
  DType dtype = DType::f32;

  explicit operator bool() const { return given; }
  bool flag() const { return integer != 0; }
  /// An int as an axis of `x`, counted from the front.
  int axis_of(Value x) const { return wrap_axis(integer, x.rank()); }
  /// The same, where a 0-d tensor counts as having one axis.
  int axis_or_only(Value x) const { return wrap_axis(integer, std::max(x.rank(), 1)); }
  /// Ints with exactly `count` elements, where one number stands for all.
  Ints each_of(size_t count, std::string_view what) const;
  /// A str's place among `choices`.
  int choice(std::string_view what, std::initializer_list<std::string_view> choices) const;
  /// An Operand in a dtype. A number is not rounded to float32 on the way.
  Value operand_as(DType wanted) const;
  DType dtype_or(DType otherwise) const { return given ? dtype : otherwise; }
};

/// In the order of the signature.
class Arguments {
 public:
  Arguments(Session& session, std::span<const Argument> all) : session_(session), all_(all) {}

  const Argument& operator[](size_t index) const { return all_[index]; }
  /// A Tensor, Operand or Sizes; absent for None.
  Value operator()(size_t index) const { return all_[index].value; }

  Session& session() const { return session_; }
  Builder& builder() const { return session_.builder(); }
  /// Overwrites the caller's tensor, outside the tape: for running statistics and optimizers.
  void overwrite(Value target, Value value) const;

 private:
  Session& session_;
  std::span<const Argument> all_;
};

struct Function {
  enum Flags : uint8_t {
    plain = 0,
    /// It is a method of its first argument too.
    method = 1,
    /// And so is `name_`, which writes the result into that argument.
    in_place = 3,
    /// A method whose results may share that argument's memory. No other function's do.
    view = 5,
  };

  const char* signature;
  const char* doc;
  Values (*call)(const Arguments& a);
  Flags flags = plain;
};

using Functions = std::span<const Function>;

/// Every function, from the tables in functions/.
std::vector<const Function*> all_functions();

/// Both in the dtype that Paddle would compute in: the wider float, or the wider integer. But a 0-d float
/// gives way to a float that has axes, as a number does.
void promote(Value& x, Value& y);
/// A binary op after promotion. Division is true division.
Value arithmetic(Binary::Kind kind, Value x, Value y);

}  // namespace sampan::eager
