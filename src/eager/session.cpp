#include "eager/session.h"

#include <algorithm>

#include "eager/compute.h"
#include "eager/tape.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/generate.h"
#include "ops/tensor/views.h"
#include "runtime/plan.h"

namespace sampan::eager {

Value Session::enter(const Var& var) {
  require(!var->trace || var->trace == settings_.trace,
          "a tensor from a trace was used after the trace ended");
  vars_.push_back(var);
  if (!settings_.trace) return {this, static_cast<int>(vars_.size()) - 1};
  if (!var->trace) return settings_.trace->constant(var->type.value);
  var->check_history();
  return var->trace->value(var->traced_id);
}

Var Session::leave(Value value) {
  if (value.builder == this) return vars_[value.id];
  Var var = std::make_shared<Variable>(value.type());
  var->trace = settings_.trace;
  var->traced_id = value.id;
  return var;
}

Var Session::leave_view(Value value) {
  Var var = leave(value);
  if (settings_.trace) var->become_view_of(vars_.front());
  return var;
}

Var Session::leave_own(Value value, size_t arguments) {
  if (settings_.trace) return leave(value);
  const Var& var = vars_[value.id];
  const auto shares = [&](const Var& given) {
    return given == var || (var->is_view && given->shared_version == var->shared_version);
  };
  const bool is_shared = std::ranges::any_of(std::span(vars_).first(arguments), shares);
  return is_shared || var->is_read_only ? leave(clone(value)) : var;
}

Value Session::sizes_only(DType dtype, const Shape& shape) {
  return enter(std::make_shared<Variable>(Type{dtype, shape}));
}

Value Session::clone(Value value) {
  // Joining one part is a copy that has a gradient, and keeps the order in memory.
  if (value.rank() > 0) return apply_op(Concat{0}, {value});
  return squeeze(apply_op(Concat{0}, {unsqueeze(value, {0})}), {0});
}

Value Session::random(Value sizes, DType dtype, bool normal) {
  return apply_op(Random{dtype, normal, settings_.trace ? 0 : settings_.next_seed()}, {sizes});
}

Values Session::apply(const Op& op, const Values& inputs) {
  static const Type absent{.present = false};
  const Pointers<const Type> types(inputs.size());
  bool records = false;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Variable* input = inputs[i] ? vars_[inputs[i].id].get() : nullptr;
    types.all()[i] = input ? &input->type : &absent;
    if (records_ && input) input->check_history();
    records |= records_ && input && input->requires_grad;
  }
  if (op.can_expand() && (!op.can_run() || (records && !op.has_gradient()))) return op.expand(inputs);

  const size_t first = vars_.size();
  Values outputs;
  bool has_float = false;
  for (Type& type : compute(settings_, op, types.all())) {
    has_float |= is_float(type.dtype);
    outputs.push_back(enter(std::make_shared<Variable>(std::move(type))));
  }
  // A reshape of scattered elements is a copy.
  if (op.can_view() && (reads_strides(op) || vars_[first]->data().raw() == vars_[inputs[0].id]->data().raw()))
    vars_[first]->become_view_of(vars_[inputs[0].id]);
  if (records && has_float) {
    const Pointers<const Var> sources(inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i) sources.all()[i] = inputs[i] ? &vars_[inputs[i].id] : nullptr;
    Record::add(op, sources.all(), std::span(vars_).subspan(first));
  }
  return outputs;
}

const Op& binary_op(Binary::Kind kind) {
  static const std::vector<Op> all = [] {
    std::vector<Op> ops;
    for (int each = 0; each <= Binary::greater_equal; ++each)
      ops.emplace_back(Binary{static_cast<Binary::Kind>(each)});
    return ops;
  }();
  return all[kind];
}

Var quick_binary(Settings& settings, Binary::Kind kind, const Var& x, const Var& y) {
  if (settings.trace || (settings.records && (x->is_view || y->is_view))) return nullptr;
  const Op& op = binary_op(kind);
  const Tensor result = compute_quickly(settings, op, x->type.value, y->type.value);
  if (!result.defined()) return nullptr;
  Var out = variable(result);
  if (settings.records && (x->requires_grad || y->requires_grad)) {
    const Var* const inputs[] = {&x, &y};
    Record::add(op, inputs, {&out, 1});
  }
  return out;
}

}  // namespace sampan::eager
