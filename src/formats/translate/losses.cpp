// Losses, which models export when they score their own input.
#include "formats/translate.h"
#include "ops/math/formulas.h"
#include "ops/math/reduce.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/index.h"
#include "ops/tensor/views.h"

namespace sampan::formats {
namespace {

enum Reduction : uint8_t { mean, sum, none, batch_mean };

Reduction reduction_of(const Site& op) {
  return static_cast<Reduction>(op.choice("reduction", {"mean", "sum", "none", "batchmean"}));
}

Value total(Value x) { return reduce(Reduce::sum, x, all_axes(x), false); }
Value log(Value x) { return unary(Unary::log, x); }

Value counts(const Site& op, Value label) {
  return binary(Binary::not_equal, label, op.number("ignore_index", -100));
}

// Minus the log-probability of each label, or 0 for one that is ignored. The labels have x's rank.
Value label_loss(const Site& op, Value log_chances, Value label, int axis) {
  const Value counted = counts(op, label);
  return where(counted, -take_along(log_chances, where(counted, label, 0), axis), 0);
}

Value cross_entropy(const Site& op, Value log_chances, int axis) {
  const Value label = op.input("label");
  return op.flag("soft_label") ? -reduce(Reduce::sum, label * log_chances, {axis}, true)
                               : label_loss(op, log_chances, label, axis);
}

void translate_softmax_cross_entropy(Site& op) {
  const Value x = op.input("x");
  const int axis = wrap_axis(op.integer("axis", -1), x.rank());
  const bool normalizes = op.flag("use_softmax", true);
  const Value logs = normalizes ? x - log_sum_exp(x, {axis}, true) : log(x);
  op.set(0, normalizes ? unary(Unary::exp, logs) : x);
  op.set(1, cross_entropy(op, logs, axis));
}

void translate_nll_loss(Site& op) {
  const Value x = op.input("x"), label = op.input("label"), counted = counts(op, label);
  const Value weights = op.has("weight")
                            ? where(counted, gather(op.input("weight"), where(counted, label, 0), 0), 0)
                            : cast(counted, x.dtype());
  const Value losses = squeeze(label_loss(op, x, unsqueeze(label, {1}), 1), {1}) * weights,
              weight = total(weights);
  switch (reduction_of(op)) {
    case none: return op.set(losses);
    case sum: return op.set(total(losses));
    default: return op.set(total(losses) / where(binary(Binary::equal, weight, 0), 1, weight));
  }
}

void translate_kldiv_loss(Site& op) {
  const Value x = op.input("x"), target = op.input("target");
  const Value losses = op.flag("log_target")
                           ? unary(Unary::exp, target) * (target - x)
                           : where(binary(Binary::less_equal, target, 0), 0, target * (log(target) - x));
  const Reduction reduction = reduction_of(op);
  if (reduction == none) return op.set(losses);
  const Ints averaged = reduction == mean ? all_axes(x) : reduction == sum ? Ints{} : Ints{0};
  op.set(total(losses) / cast(count_along(x, averaged), x.dtype()));
}

void translate_bce_loss(Site& op) {
  const auto floored_log = [](Value x) { return binary(Binary::maximum, log(x), -100); };
  const Value x = op.input("x"), label = op.input("label");
  op.set((label - 1) * floored_log(1 - x) - label * floored_log(x));
}

void translate_log_loss(Site& op) {
  const Value x = op.input("x"), label = op.input("label");
  const double epsilon = op.number("epsilon");
  op.set((label - 1) * log(1 - x + epsilon) - label * log(x + epsilon));
}

void translate_sigmoid_cross_entropy(Site& op) {
  const Value x = op.input("x"), label = op.input("label"), counted = counts(op, label);
  Value surprise = -log_sigmoid(x);
  if (op.has("pos_weight")) surprise = surprise * op.input("pos_weight");
  const Value losses = where(counted, (1 - label) * x + surprise, 0);
  op.set(op.flag("normalize") ? losses / binary(Binary::maximum, total(cast(counted, x.dtype())), 1e-5)
                              : losses);
}

void translate_huber_loss(Site& op) {
  const double delta = op.number("delta");
  const Value residual = op.input("label") - op.input("x"), size = unary(Unary::abs, residual);
  op.set(0, where(binary(Binary::less_equal, size, delta), size * size * 0.5, (size - delta / 2) * delta));
  op.set(1, residual);
}

void translate_label_smooth(Site& op) {
  const Value x = op.input("x");
  const Value prior = op.has("prior") ? flatten(op.input("prior"), 0, -1)
                                      : unary(Unary::reciprocal, cast(size_along(x, -1), x.dtype()));
  const double epsilon = op.number("epsilon", 0);
  op.set(x * (1 - epsilon) + prior * epsilon);
}

// Its input is probabilities.
void translate_cross_entropy(Site& op) { op.set(cross_entropy(op, log(op.input("x")), -1)); }

}  // namespace

Rules loss_rules() {
  return {
      {"softmax_with_cross_entropy", "cross_entropy_with_softmax",
       "x=Logits label=Label ; numeric_stable_mode ignore_index -> Softmax Loss",
       translate_softmax_cross_entropy},
      {"nll_loss", "nll_loss", "x=X label=Label weight=Weight", translate_nll_loss},
      {"kldiv_loss", "kldiv_loss", "x=X target=Target -> Loss", translate_kldiv_loss},
      {"bce_loss", "bce_loss", "x=X label=Label", translate_bce_loss},
      {"log_loss", "log_loss", "x=Predicted label=Labels -> Loss", translate_log_loss},
      {"sigmoid_cross_entropy_with_logits", "sigmoid_cross_entropy_with_logits", "x=X label=Label pos_weight",
       translate_sigmoid_cross_entropy},
      {"huber_loss", "huber_loss", "x=X label=Y -> Out Residual", translate_huber_loss},
      {"label_smooth", "label_smooth", "x=X prior=PriorDist", translate_label_smooth},
      {"cross_entropy cross_entropy2", "", "x=X label=Label ; ignore_index -> Y", translate_cross_entropy},
  };
}

}  // namespace sampan::formats
