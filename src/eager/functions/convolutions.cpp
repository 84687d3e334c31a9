// Convolutions and their transposes.
#include "eager/functions/maps.h"
#include "eager/functions/tables.h"
#include "ops/nn/conv.h"

namespace sampan::eager {
namespace {

Values with_bias(const Layout& layout, Value y, Value bias) {
  if (bias)
    require(bias.rank() == 1 && may_equal(bias.shape()[0], y.shape().back()),
            "the bias {} does not suit {} channels", bias.type(), y.shape().back());
  return {layout.leave(bias ? y + bias : y)};
}

template <int axes>
Values convolve(const Arguments& a) {
  require_rank(a(0).type(), axes + 2, "'x'");
  const Layout layout(a[7], a(0));
  const Conv conv{window_of(layout, a[3].each_of(axes, "stride"), a[4], a[5].each_of(axes, "dilation")),
                  a[6].integer};
  return with_bias(layout, apply_op(conv, {layout.enter(a(0)), a(1)}), a(2));
}

/// Paddle's 2-d form has `dilation` before `groups`, and the others after.
template <int axes>
Values convolve_transposed(const Arguments& a) {
  require_rank(a(0).type(), axes + 2, "'x'");
  const Layout layout(a[9], a(0));
  const Argument &dilation = a[axes == 2 ? 6 : 7], &groups = a[axes == 2 ? 7 : 6];
  const ConvTranspose conv{
      window_of(layout, a[3].each_of(axes, "stride"), a[4], dilation.each_of(axes, "dilation")),
      groups.integer, a[5].each_of(axes, "output_padding")};
  const Value sizes = a[8] ? a.builder().ints(a[8].each_of(axes, "output_size")) : Value{};
  return with_bias(layout, apply_op(conv, {layout.enter(a(0)), a(1), sizes}), a(2));
}

constexpr Function table[] = {
    {"conv1d(x: Tensor, weight: Tensor, bias: Tensor = None, stride: Ints = 1, padding: Padding = 0, "
     "dilation: Ints = 1, groups: int = 1, data_format: str = 'NCL') -> Tensor",
     "Convolves along one axis. The weight is [out, in / groups, length] in either layout.", convolve<1>},
    {"conv2d(x: Tensor, weight: Tensor, bias: Tensor = None, stride: Ints = 1, padding: Padding = 0, "
     "dilation: Ints = 1, groups: int = 1, data_format: str = 'NCHW') -> Tensor",
     "Convolves along two axes. The weight is [out, in / groups, height, width] in either layout.",
     convolve<2>},
    {"conv3d(x: Tensor, weight: Tensor, bias: Tensor = None, stride: Ints = 1, padding: Padding = 0, "
     "dilation: Ints = 1, groups: int = 1, data_format: str = 'NCDHW') -> Tensor",
     "Convolves along three axes. The weight is [out, in / groups, depth, height, width] in either layout.",
     convolve<3>},
    {"conv1d_transpose(x: Tensor, weight: Tensor, bias: Tensor = None, stride: Ints = 1, "
     "padding: Padding = 0, output_padding: Ints = 0, groups: int = 1, dilation: Ints = 1, "
     "output_size: Ints = None, data_format: str = 'NCL') -> Tensor",
     "The transpose of conv1d. The weight is [in, out / groups, length].", convolve_transposed<1>},
    {"conv2d_transpose(x: Tensor, weight: Tensor, bias: Tensor = None, stride: Ints = 1, "
     "padding: Padding = 0, output_padding: Ints = 0, dilation: Ints = 1, groups: int = 1, "
     "output_size: Ints = None, data_format: str = 'NCHW') -> Tensor",
     "The transpose of conv2d. The weight is [in, out / groups, height, width].", convolve_transposed<2>},
    {"conv3d_transpose(x: Tensor, weight: Tensor, bias: Tensor = None, stride: Ints = 1, "
     "padding: Padding = 0, output_padding: Ints = 0, groups: int = 1, dilation: Ints = 1, "
     "output_size: Ints = None, data_format: str = 'NCDHW') -> Tensor",
     "The transpose of conv3d. The weight is [in, out / groups, depth, height, width].",
     convolve_transposed<3>},
};

}  // namespace

Functions convolution_functions() { return table; }

}  // namespace sampan::eager
