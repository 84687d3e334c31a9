// Activations that are formulas in other ops.
#include "ops/nn/activations.h"

#include "eager/functions/maps.h"
#include "eager/functions/tables.h"
#include "ops/math/formulas.h"
#include "ops/tensor/views.h"

namespace sampan::eager {
namespace {

Values prelu(const Arguments& a) {
  require(a(1).rank() <= 1, "the weight must be one slope, or one for each channel, not {}", a(1).type());
  if (a(1).shape().count() == 1) return {binary(Binary::prelu, a(0), reshape(a(1), Ints{}))};
  const Layout layout(a[2], a(0));
  const Value x = layout.enter(a(0));
  require(may_equal(a(1).shape()[0], x.shape().back()), "the weight {} does not suit {} channels",
          a(1).type(), x.shape().back());
  return {layout.leave(binary(Binary::prelu, x, a(1)))};
}

Values glu(const Arguments& a) {
  const auto half = [&](int index) { return apply_op(Chunk{a[1].axis_of(a(0)), 2, index}, {a(0)}); };
  return {half(0) * unary(Unary::sigmoid, half(1))};
}

constexpr Function table[] = {
    {"prelu(x: Tensor, weight: Tensor, data_format: str = 'NCHW') -> Tensor",
     "x, or where it is negative, x times its channel's weight.", prelu},
    {"elu(x: Tensor, alpha: float = 1.0) -> Tensor", "x where it is positive, else alpha * (exp(x) - 1).",
     [](const Arguments& a) { return Values{elu(a(0), a[1].number)}; }},
    {"celu(x: Tensor, alpha: float = 1.0) -> Tensor",
     "x where it is positive, else alpha * (exp(x / alpha) - 1).",
     [](const Arguments& a) {
       require(a[1].number != 0, "'alpha' cannot be 0");
       return Values{elu(a(0), a[1].number, a[1].number)};
     }},
    {"selu(x: Tensor, scale: float = 1.0507009873554805, alpha: float = 1.6732632423543772) -> Tensor",
     "scale * elu(x, alpha).",
     [](const Arguments& a) { return Values{elu(a(0), a[2].number) * a[1].number}; }},
    {"softplus(x: Tensor, beta: float = 1.0, threshold: float = 20.0) -> Tensor",
     "log(1 + exp(beta * x)) / beta, or x where beta * x is above the threshold.",
     [](const Arguments& a) { return Values{softplus(a(0), a[1].number, a[2].number)}; }},
    {"mish(x: Tensor) -> Tensor", "x * tanh(softplus(x)).",
     [](const Arguments& a) { return Values{mish(a(0), 20)}; }},
    {"softsign(x: Tensor) -> Tensor", "x / (1 + |x|).",
     [](const Arguments& a) { return Values{softsign(a(0))}; }},
    {"log_sigmoid(x: Tensor) -> Tensor", "log(sigmoid(x)), without overflow.",
     [](const Arguments& a) { return Values{log_sigmoid(a(0))}; }},
    {"hardtanh(x: Tensor, min: float = -1.0, max: float = 1.0) -> Tensor", "x held between two bounds.",
     [](const Arguments& a) { return Values{unary(Unary::clamp, a(0), a[1].number, a[2].number)}; }},
    {"hardshrink(x: Tensor, threshold: float = 0.5) -> Tensor", "x, or 0 where |x| is within the threshold.",
     [](const Arguments& a) { return Values{hard_shrink(a(0), a[1].number)}; }},
    {"softshrink(x: Tensor, threshold: float = 0.5) -> Tensor",
     "x moved towards 0 by the threshold, but not past it.",
     [](const Arguments& a) { return Values{soft_shrink(a(0), a[1].number)}; }},
    {"tanhshrink(x: Tensor) -> Tensor", "x - tanh(x).",
     [](const Arguments& a) { return Values{a(0) - unary(Unary::tanh, a(0))}; }},
    {"thresholded_relu(x: Tensor, threshold: float = 1.0, value: float = 0.0) -> Tensor",
     "x where it is above the threshold, else the value.",
     [](const Arguments& a) {
       return Values{where(binary(Binary::greater, a(0), a[1].number), a(0), a[2].number)};
     }},
    {"glu(x: Tensor, axis: int = -1) -> Tensor", "The first half of an axis times the sigmoid of the second.",
     glu},
};

}  // namespace

Functions activation_functions() { return table; }

}  // namespace sampan::eager
