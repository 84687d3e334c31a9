// Turning a graph into Paddle's ops. The other files here have the rules, one family of ops in each.
#pragma once

#include <deque>

#include "formats/write/document.h"
#include "graph/graph.h"

namespace sampan::formats::writing {

/// A builder that turns each op into Paddle's. A rule may write Paddle's ops itself, or apply simpler ops.
///
/// Transposes are put off: a value is held as an operand and an `order`, where the value's axis i is the
/// operand's axis order[i]. Rules that can work in any order do, so the transposes around channels-last ops
/// cancel and are never written.
class Exporter final : public Builder {
 public:
  Values apply(const Op& op, const Values& inputs) override;
  Value constant(const Tensor& tensor) override;
  const Type& type(int id) const override;

  /// Writes a graph's nodes, and returns its results. `values` has a place for each of its values, where
  /// those of its parameters and of any constants that are to be weights are given.
  Values apply_graph(const Graph& graph, Values values);

  Document& document() { return document_; }

  /// The value that `operand` holds in `order`, which by default is the plain one.
  Value value(const Operand& operand, Ints order = {});
  Values values(const Operands& operands);
  const Ints& order(Value x) const { return slots_[x.id].order; }
  /// The operand that holds x in `order`. If that has more axes, x gains leading ones of size 1.
  Operand operand(Value x, const Ints& order);
  /// In the plain order; absent if x is.
  Operand operand(Value x);
  Operands operands(const Values& values);
  /// The same elements with `axes` permuted as by Transpose. It writes nothing.
  Value transposed(Value x, const Ints& axes);

  /// Paddle's quantize op gives whole numbers as floats, and its dequantize op takes them so. The casts
  /// between the two are then never written.
  void note_floats(Value integers, Value floats) { slots_[integers.id].floats = floats; }
  Value as_floats(Value integers) const { return slots_[integers.id].floats; }

  /// One of Paddle's ops, whose result of `type` comes out in `order`.
  Value add(std::string_view op, const Operands& inputs, const Attributes& attributes, const Type& type,
            const Ints& order = {});

 private:
  struct Slot {
    Type type;
    Ints order;
    /// Absent for a constant, which is written where it is used.
    Operand held{};
    Value floats{};
  };

  Values translate(const Op& op, const Values& inputs, const Types& outputs);

  Document document_;
  std::deque<Slot> slots_;
};

/// One op to be written. A rule that cannot write it throws UnsupportedError with the reason.
struct Task {
  Exporter& out;
  const Op& op;
  const Values& in;
  const Types& results;

  /// Absent past the end.
  Value optional(size_t index) const { return index < in.size() ? in[index] : Value{}; }
  Document& document() const { return out.document(); }
  /// An op whose results are the task's own.
  Values add_all(std::string_view name, const Operands& inputs, const Attributes& attributes) const {
    return out.values(document().add_all(name, inputs, attributes, results));
  }
  /// An op with one result, which is the task's own.
  Value add(std::string_view name, const Operands& inputs, const Attributes& attributes = {},
            const Ints& order = {}) const {
    return out.add(name, inputs, attributes, results[0], order);
  }
};

/// Each gives nothing for an op that is not of its family.
Values write_arithmetic(const Task& task);
Values write_movement(const Task& task);
Values write_layer(const Task& task);
Values write_control(const Task& task);
Values write_decoding(const Task& task);
Values write_quantized(const Task& task);
Values write_recurrent(const Task& task);

/// The order in which [N, C, ...] holds [N, ..., C].
Ints first_order(int rank);
/// 0, 1, ... below `rank`.
Ints plain_order(int rank);
/// The elements of an integer tensor that must be known. `what` names it in the refusal.
Ints known_ints(Value x, std::string_view what);

}  // namespace sampan::formats::writing
