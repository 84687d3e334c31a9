// Computing ops on tensors at once, with the notation that builds graphs.
#pragma once

#include <deque>

#include "graph/graph.h"

namespace sampan::optimize {

/// Computes each op as it is applied, and holds every value for as long as it lives.
class Immediate final : public Builder {
 public:
  explicit Immediate(Context& context) : context_(context) {}

  Values apply(const Op& op, const Values& inputs) override;
  Value constant(const Tensor& tensor) override { return enter(Type::of(tensor)); }
  const Type& type(int id) const override { return types_[id]; }

  /// A value that may have sizes but no elements.
  Value enter(const Type& type);

 private:
  Values run_block(const Graph& block, std::span<const Value> arguments);

  Context& context_;
  std::deque<Type> types_;
};

/// The dense elements of a value that was computed.
inline Tensor elements_of(Value value) { return value.type().value.dense(); }

/// The sum of the products of two float32 tensors' elements.
double dot(const Tensor& a, const Tensor& b);
/// The sum of the squares of a float32 value that was computed.
double energy_of(Value value);

}  // namespace sampan::optimize
