// Batch and layer normalization, softmax and dropout.
#include "formats/translate/layout.h"
#include "ops/math/elementwise.h"
#include "ops/math/reduce.h"
#include "ops/nn/layer_norm.h"
#include "ops/nn/softmax.h"
#include "ops/tensor/views.h"

namespace sampan::formats {
namespace {

Value flat(Value x) { return !x || x.rank() == 1 ? x : reshape(x, Ints{-1}); }

void translate_batch_norm(Site& op) {
  const Layout layout(op);
  const Value x = op.input("x");
  Value mean, variance;
  if (op.flag("use_global_stats") || (op.flag("is_test", true) && !op.flag("trainable_statistics"))) {
    mean = flat(op.input("mean"));
    variance = flat(op.input("variance"));
  } else {
    Ints others;
    for (int axis = 0; axis < x.rank(); ++axis) {
      if (axis != (layout.is_channels_last() ? x.rank() - 1 : 1)) others.push_back(axis);
    }
    mean = reduce(Reduce::mean, x, others, false);
    variance = reduce(Reduce::mean, unary(Unary::square, x - layout.per_channel(mean, x)), others, false);
  }
  Value scale = unary(Unary::rsqrt, variance + op.number("epsilon", 1e-5));
  if (const Value gamma = op.optional("scale")) scale = scale * flat(gamma);
  const Value beta = op.optional("bias");
  const Value shift = beta ? flat(beta) - mean * scale : -(mean * scale);
  op.set(x * layout.per_channel(cast(scale, x.dtype()), x) + layout.per_channel(cast(shift, x.dtype()), x));
}

void translate_layer_norm(Site& op) {
  const Value x = op.input("x");
  op.set(layer_norm(x, flat(op.optional("scale")), flat(op.optional("bias")),
                    wrap_axis(op.integer("begin_norm_axis", 1), x.rank()),
                    static_cast<float>(op.number("epsilon", 1e-5))));
}

Value log_softmax(Value x, int axis) {
  // Paddle stops the differences at -64.
  const Value shifted =
      binary(Binary::maximum, x - reduce(Reduce::max, x, {axis}, true), scalar_like(x, -64));
  return shifted - unary(Unary::log, reduce(Reduce::sum, unary(Unary::exp, shifted), {axis}, true));
}

void translate_softmax(Site& op) {
  const Value given = op.input("x"), x = given.rank() == 0 ? unsqueeze(given, {0}) : given;
  const int axis = wrap_axis(op.integer("axis", -1), x.rank());
  const Value y = op.variant<bool>() ? log_softmax(x, axis) : softmax(x, axis);
  op.set(given.rank() == 0 ? squeeze(y, {0}) : y);
}

void translate_dropout(Site& op) {
  const Value x = op.input("x");
  const bool copies = op.choice("mode", {"downgrade_in_infer", "upscale_in_train"}) == 1;
  require<UnsupportedError>(op.flag("is_test", true) || op.number("p", 0.5) == 0,
                            "training mode (call eval() on the model before it is exported)");
  op.set(copies ? x : x * (1 - op.scalar_value("p", x.dtype(), 0.5)));
}

}  // namespace

Rules normalization_rules() {
  return {
      {"batch_norm sync_batch_norm", "batch_norm sync_batch_norm",
       "x=X mean=Mean variance=Variance scale=Scale bias=Bias ; momentum MomentumTensor trainable_statistics "
       "-> Y",
       translate_batch_norm},
      {"layer_norm", "layer_norm", "x=X scale=Scale bias=Bias -> Y", translate_layer_norm},
      {"softmax", "softmax", "x=X ; data_format", translate_softmax, false},
      {"log_softmax", "log_softmax", "x=X", translate_softmax, true},
      {"dropout", "dropout", "x=X seed=Seed p=dropout_prob ; mode=dropout_implementation fix_seed",
       translate_dropout},
  };
}

}  // namespace sampan::formats
