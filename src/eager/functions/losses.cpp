// The losses, and the functions that only they need.
#include "ops/training/losses.h"

#include "eager/functions/tables.h"
#include "ops/infer.h"
#include "ops/math/formulas.h"
#include "ops/math/reduce.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/generate.h"
#include "ops/tensor/index.h"
#include "ops/tensor/views.h"

namespace sampan::eager {
namespace {

Value total(Value x) { return reduce(Reduce::sum, x, all_axes(x), false); }

/// With `weights`, the mean is over their sum, and is 0 if that is.
Values reduced(const Argument& reduction, Value losses, Value weights = {}) {
  if (reduction.word == "none") return {losses};
  if (reduction.word == "sum") return {total(losses)};
  require(reduction.word == "mean", "'reduction' must be 'mean', 'sum' or 'none', not '{}'", reduction.word);
  if (!weights) return {reduce(Reduce::mean, losses, all_axes(losses), false)};
  const Value sum = total(weights);
  return {total(losses) / where(binary(Binary::equal, sum, 0), 1, sum)};
}

Value integers(Value x, std::string_view what) {
  require(is_integer(x.dtype()), "'{}' must hold integers, not {}", what, x.type());
  return cast(x, DType::i64);
}

Value one_hot(Value ids, Value count, DType dtype) {
  const Value classes = iota(count);
  return cast(binary(Binary::equal, unsqueeze(apply_op(Gather{0, false}, {classes, ids}), {-1}), classes),
              dtype);
}

/// For an `x` with its classes last.
Value class_weights(const Argument& weight, Value x) {
  require_type(weight.value.type(), weight.value.dtype(), {x.shape().back()}, "'weight'");
  return cast(weight.value, x.dtype());
}

/// Each label's weight: its class's, or else 1; and 0 if it is ignored.
Value label_weights(const Argument& weight, Value x, Value labels, int64_t ignored) {
  const Value is_ignored = binary(Binary::equal, labels, squeeze(labels.builder->ints({ignored}), {0}));
  return where(
      is_ignored, 0,
      weight ? gather(class_weights(weight, x), where(is_ignored, 0, labels), 0) : scalar_like(x, 1));
}

/// Labels may come with an axis of size 1 in the place of the classes.
Value hard_labels(Value labels, Value x, int axis) {
  labels = integers(labels, "label");
  if (labels.rank() == x.rank() && labels.shape()[axis] == 1) labels = squeeze(labels, {axis});
  Shape expected;
  for (int i = 0; i < x.rank(); ++i) {
    if (i != axis) expected.push_back(x.shape()[i]);
  }
  require_type(labels.type(), DType::i64, expected, "'label'");
  return labels;
}

Values cross_entropy(const Arguments& a) {
  const Argument &weight = a[2], &reduction = a[4];
  const int axis = a[6].axis_of(a(0)), last = a(0).rank() - 1;
  const int64_t ignored = a[3].integer;
  const double smoothing = a[8].number;
  require_wide_float(a(0).type(), "'input'");
  require(smoothing >= 0 && smoothing <= 1, "'label_smoothing' must lie between 0 and 1, not {}", smoothing);
  const Value x = move_axis(a(0), axis, last);
  const bool is_soft = a[5].flag() || smoothing > 0, has_logits = a[7].flag();
  Value losses, weights;
  if (is_soft) {
    require(ignored < 0, "'ignore_index' needs hard labels, without smoothing");
    const bool has_ids = !a[5].flag() && is_integer(a(1).dtype());
    if (!has_ids) require_type(a(1).type(), a(1).dtype(), a(0).shape(), "a soft label");
    Value shares = has_ids ? one_hot(hard_labels(a(1), a(0), axis), size_along(x, last), x.dtype())
                           : cast(move_axis(a(1), axis, last), x.dtype());
    if (smoothing > 0)
      shares = shares * (1 - smoothing) + scalar_like(x, smoothing) / cast(size_along(x, last), x.dtype());
    // A class with no share adds nothing, even if its probability is 0.
    const Value is_absent = binary(Binary::equal, shares, 0);
    const Value logs = has_logits ? apply_op(LogSoftmax{}, {x}) : unary(Unary::log, where(is_absent, 1, x));
    const Value is_void = binary(Binary::bitwise_and, is_absent, is_infinite(logs));
    losses = -reduce(Reduce::sum, shares * where(is_void, 0, logs), {last}, false);
    if (weight) weights = reduce(Reduce::sum, shares * class_weights(weight, x), {last}, false);
  } else {
    const Value labels = hard_labels(a(1), a(0), axis);
    // Given probabilities, an ignored label picks 1, whose logarithm is 0.
    losses = has_logits ? apply_op(CrossEntropy{ignored}, {x, labels})
                        : -unary(Unary::log, pick_labelled(x, labels, ignored) +
                                                 (1 - label_weights({}, x, labels, ignored)));
    // With no weights and a negative `ignore_index`, Paddle's mean counts the ignored labels too.
    if (weight || ignored >= 0) weights = label_weights(weight, x, labels, ignored);
  }
  if (weight) losses = losses * weights;
  if (reduction.word == "none" && (is_soft || a(1).rank() > last)) return {unsqueeze(losses, {axis})};
  return reduced(reduction, losses, weights);
}

Values nll_loss(const Arguments& a) {
  require_wide_float(a(0).type(), "'input'");
  require(a(0).rank() >= 2, "'input' must be [batch, classes, ...], not {}", a(0).type());
  const Value x = channels_last(a(0)), labels = hard_labels(a(1), a(0), 1);
  const Value losses = -pick_labelled(x, labels, a[3].integer),
              weights = label_weights(a[2], x, labels, a[3].integer);
  return reduced(a[4], losses * weights, weights);
}

Value difference(const Arguments& a) {
  require(is_float(a(0).dtype()), "'input' must hold floats, not {}", a(0).type());
  return arithmetic(Binary::subtract, a(0), a(1));
}

Values smooth_l1_loss(const Arguments& a) {
  const double delta = a[3].number;
  require(delta > 0, "'delta' must be positive, not {}", delta);
  const Value size = unary(Unary::abs, difference(a));
  const Value huber =
      where(binary(Binary::less, size, delta), unary(Unary::square, size) * 0.5, (size - delta / 2) * delta);
  return reduced(a[2], a[4].flag() ? huber : huber / delta);
}

Values weighted(const Arguments& a, Value losses) {
  return reduced(a[3], a[2] ? losses * cast(a(2), losses.dtype()) : losses);
}

Values binary_cross_entropy_with_logits(const Arguments& a) {
  require_wide_float(a(0).type(), "'logit'");
  require_type(a(1).type(), a(1).dtype(), a(0).shape(), "'label'");
  const Value x = a(0), y = cast(a(1), x.dtype());
  // -log(sigmoid(x)) is rest - low. With `abs` and `relu` for `where`, the gradient at 0 would be wrong.
  const Value is_positive = binary(Binary::greater, x, 0);
  const Value high = where(is_positive, x, 0), low = where(is_positive, 0, x);
  const Value rest = unary(Unary::log1p, unary(Unary::exp, low - high));
  const Value positive = a[4] ? y * cast(a(4), x.dtype()) : y;
  return weighted(a, positive * (rest - low) + (1 - y) * (rest + high));
}

Values ctc_loss(const Arguments& a) {
  const Value lengths = integers(a(3), "label_lengths");
  const Value losses = apply_op(Ctc{a[4].integer, a[6].flag()},
                                {a(0), integers(a(1), "labels"), integers(a(2), "input_lengths"), lengths});
  if (a[5].word != "mean") return reduced(a[5], losses);
  return reduced(a[5], losses / cast(binary(Binary::maximum, lengths, 1), losses.dtype()));
}

constexpr Function table[] = {
    {"one_hot(x: Tensor, num_classes: int = -1) -> Tensor",
     "A new last axis of float32 zeros, with a 1 at x. By default the largest x is the last class.",
     [](const Arguments& a) {
       const Value ids = integers(a(0), "x");
       require(a[1].integer >= -1, "'num_classes' cannot be {}", a[1].integer);
       const Value count = a[1].integer >= 0 ? a.builder().ints({a[1].integer})
                                             : reduce(Reduce::max, ids, all_axes(ids), false) + 1;
       return Values{one_hot(ids, count, DType::f32)};
     }},
    {"log_softmax(x: Tensor, axis: int = -1, dtype: DType = None) -> Tensor",
     "The logarithm of the softmax along an axis.",
     [](const Arguments& a) {
       const Value x = cast(a(0), a[2].dtype_or(a(0).dtype()));
       const int axis = a[1].axis_or_only(x), last = x.rank() - 1;
       if (x.rank() == 0) return Values{squeeze(apply_op(LogSoftmax{}, {unsqueeze(x, {0})}), {0})};
       return Values{move_axis(apply_op(LogSoftmax{}, {move_axis(x, axis, last)}), last, axis)};
     }},
    {"cross_entropy(input: Tensor, label: Tensor, weight: Tensor = None, ignore_index: int = -100, "
     "reduction: str = 'mean', soft_label: bool = False, axis: int = -1, use_softmax: bool = True, "
     "label_smoothing: float = 0.0) -> Tensor",
     "-log(softmax(input)) at each label, or weighted by a soft label's shares.", cross_entropy},
    {"nll_loss(input: Tensor, label: Tensor, weight: Tensor = None, ignore_index: int = -100, "
     "reduction: str = 'mean') -> Tensor",
     "-input at each label, for logarithms of probabilities along axis 1.", nll_loss},
    {"mse_loss(input: Tensor, label: Tensor, reduction: str = 'mean') -> Tensor", "The squared difference.",
     [](const Arguments& a) { return reduced(a[2], unary(Unary::square, difference(a))); }},
    {"square_error_cost(input: Tensor, label: Tensor) -> Tensor", "Each element's squared difference.",
     [](const Arguments& a) { return Values{unary(Unary::square, difference(a))}; }},
    {"l1_loss(input: Tensor, label: Tensor, reduction: str = 'mean') -> Tensor", "The absolute difference.",
     [](const Arguments& a) { return reduced(a[2], unary(Unary::abs, difference(a))); }},
    {"smooth_l1_loss(input: Tensor, label: Tensor, reduction: str = 'mean', delta: float = 1.0, "
     "is_huber: bool = True) -> Tensor",
     "Half the squared difference up to delta, then a straight line. Over delta, unless is_huber.",
     smooth_l1_loss},
    {"binary_cross_entropy(input: Tensor, label: Tensor, weight: Tensor = None, "
     "reduction: str = 'mean') -> Tensor",
     "-label * log(input) - (1 - label) * log(1 - input).",
     [](const Arguments& a) {
       return weighted(a, apply_op(BinaryCrossEntropy{}, {a(0), cast(a(1), a(0).dtype())}));
     }},
    {"binary_cross_entropy_with_logits(logit: Tensor, label: Tensor, weight: Tensor = None, "
     "reduction: str = 'mean', pos_weight: Tensor = None) -> Tensor",
     "binary_cross_entropy of sigmoid(logit), without overflow.", binary_cross_entropy_with_logits},
    {"ctc_loss(log_probs: Tensor, labels: Tensor, input_lengths: Tensor, label_lengths: Tensor, "
     "blank: int = 0, reduction: str = 'mean', norm_by_times: bool = False) -> Tensor",
     "The CTC loss of logits [time, batch, classes], whose softmax it takes. The mean is for one label.",
     ctc_loss},
};

}  // namespace

Functions loss_functions() { return table; }

}  // namespace sampan::eager
