#pragma once

#include "eager/variable.h"
#include "ops/math/elementwise.h"

namespace sampan::eager {

/// The builder for one call from the user. It computes each op at once and puts it on the tape, or, while the
/// thread has a trace, adds it to that.
class Session final : public Builder {
 public:
  Session(Settings& settings, bool records) : settings_(settings), records_(records) { vars_.reserve(12); }
  explicit Session(Settings& settings) : Session(settings, settings.records) {}

  Settings& settings() const { return settings_; }
  /// This session, or the trace.
  Builder& builder() { return settings_.trace ? static_cast<Builder&>(*settings_.trace) : *this; }

  Value enter(const Var& var);
  /// How many tensors have entered or been made.
  size_t count() const { return vars_.size(); }
  Var leave(Value value);
  /// For a result that may share the memory of the first tensor that entered.
  Var leave_view(Value value);
  /// For one that must not share that of the first `arguments`, though an op with nothing to do would.
  Var leave_own(Value value, size_t arguments);
  Value sizes_only(DType dtype, const Shape& shape);
  /// The same elements, through which no gradient flows.
  Value detach(Value value) { return enter(detached(leave(value))); }
  /// The same elements and history in memory of their own.
  Value clone(Value value);
  /// Floats that are uniform in [0, 1), or standard normal, from the thread's generator.
  Value random(Value sizes, DType dtype, bool normal = false);

  Values apply(const Op& op, const Values& inputs) override;
  Value constant(const Tensor& tensor) override { return enter(variable(tensor)); }
  const Type& type(int id) const override { return vars_[id]->type; }

 private:
  Settings& settings_;
  bool records_;
  std::vector<Var> vars_;
};

/// A shared instance, which spares an allocation.
const Op& binary_op(Binary::Kind kind);
/// The short way for `x + y` and the like on dense float32 tensors of one shape. Null for anything else.
Var quick_binary(Settings& settings, Binary::Kind kind, const Var& x, const Var& y);

}  // namespace sampan::eager
