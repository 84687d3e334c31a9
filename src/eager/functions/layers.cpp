// Linear layers, activations with parameters, and normalizations.
#include "eager/functions/maps.h"
#include "eager/functions/tables.h"
#include "ops/nn/batch_norm.h"
#include "ops/nn/layer_norm.h"
#include "ops/nn/linear.h"
#include "ops/nn/softmax.h"
#include "ops/tensor/views.h"

namespace sampan::eager {
namespace {

Values batch_norm(const Arguments& a) {
  const Layout layout(a[8], a(0));
  const Value x = layout.enter(a(0));
  const Value mean = a.session().detach(a(1)), variance = a.session().detach(a(2));
  for (int i = 1; i <= 4; ++i) {
    if (!a[i]) continue;
    require(
        a(i).rank() == 1 && may_equal(a(i).shape()[0], x.shape().back()),
        "the input has {} channels, but a statistic or a weight is {}; check the data format (NCHW or NHWC)",
        x.shape().back(), a(i).type());
  }
  const Value weight = a[3] ? a(3) : mean * 0 + 1, bias = a[4] ? a(4) : mean * 0;
  if (a[9] ? a[9].flag() : !a[5].flag()) {
    const Value scale = weight * unary(Unary::rsqrt, variance + a[7].number);
    return {layout.leave(x * scale + (bias - mean * scale))};
  }
  const BatchNorm norm{a[7].number};
  const Values in{x, weight, bias}, out = x.dtype() == DType::f64 ? norm.expand(in) : apply_all(norm, in);
  const double momentum = a[6].number;
  a.overwrite(a(1), mean * momentum + a.session().detach(out[1]) * (1 - momentum));
  a.overwrite(a(2), variance * momentum + a.session().detach(out[2]) * (1 - momentum));
  return {layout.leave(out[0])};
}

Values normalize_last_axes(const Arguments& a) {
  const Ints& sizes = a[1].ints;
  const int first = a(0).rank() - static_cast<int>(sizes.size());
  require(!sizes.empty() && first >= 0 &&
              std::equal(sizes.begin(), sizes.end(), a(0).shape().begin() + first, may_equal),
          "{} does not end in the sizes {}", a(0).type(), sizes);
  const auto flat = [&](int i) { return a[i] && a(i).rank() > 1 ? flatten(a(i), 0, -1) : a(i); };
  return {layer_norm(a(0), flat(2), flat(3), first, static_cast<float>(a[4].number))};
}

constexpr Function table[] = {
    {"linear(x: Tensor, weight: Tensor, bias: Tensor = None) -> Tensor",
     "x @ weight + bias, where the weight is [in, out].",
     [](const Arguments& a) { return Values{linear(a(0), a(1), a(2))}; }},
    {"relu6(x: Tensor) -> Tensor", "x held between 0 and 6.",
     [](const Arguments& a) { return Values{unary(Unary::clamp, a(0), 0, 6)}; }},
    {"leaky_relu(x: Tensor, negative_slope: float = 0.01) -> Tensor",
     "x, or x times the slope where it is negative.",
     [](const Arguments& a) { return Values{unary(Unary::leaky_relu, a(0), a[1].number)}; }},
    {"hardsigmoid(x: Tensor, slope: float = 0.1666667, offset: float = 0.5) -> Tensor",
     "x * slope + offset, held between 0 and 1.",
     [](const Arguments& a) { return Values{unary(Unary::hard_sigmoid, a(0), a[1].number, a[2].number)}; }},
    {"hardswish(x: Tensor) -> Tensor", "x * relu6(x + 3) / 6.",
     [](const Arguments& a) { return Values{unary(Unary::hard_swish, a(0), 1.0 / 6, 0.5)}; }},
    {"gelu(x: Tensor, approximate: bool = False) -> Tensor",
     "x times the normal distribution's share below x, or its approximation by tanh.",
     [](const Arguments& a) { return Values{unary(a[1].flag() ? Unary::gelu_tanh : Unary::gelu, a(0))}; }},
    {"softmax(x: Tensor, axis: int = -1, dtype: DType = None) -> Tensor",
     "exp(x) over its sum along an axis.",
     [](const Arguments& a) {
       return Values{softmax(cast(a(0), a[2].dtype_or(a(0).dtype())), a[1].axis_or_only(a(0)))};
     }},
    {"batch_norm(x: Tensor, running_mean: Tensor, running_var: Tensor, weight: Tensor = None, "
     "bias: Tensor = None, training: bool = False, momentum: float = 0.9, epsilon: float = 1e-05, "
     "data_format: str = 'NCHW', use_global_stats: bool = None) -> Tensor",
     "Normalizes each channel by the running statistics or, in training, by the batch's, which then update "
     "those in place.",
     batch_norm},
    {"layer_norm(x: Tensor, normalized_shape: Ints, weight: Tensor = None, bias: Tensor = None, "
     "epsilon: float = 1e-05) -> Tensor",
     "Normalizes over the last axes.", normalize_last_axes},
};

}  // namespace

Functions layer_functions() { return table; }

}  // namespace sampan::eager
