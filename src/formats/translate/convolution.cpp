// Convolutions and pooling.
#include "formats/translate/activation.h"
#include "formats/translate/layout.h"
#include "ops/math/elementwise.h"
#include "ops/math/reduce.h"
#include "ops/nn/conv.h"
#include "ops/nn/pool.h"

namespace sampan::formats {
namespace {

/// Leaves the channels-last form, and applies what Lite has fused into the op.
void finish_conv(Site& op, const Layout& layout, Value y) {
  if (const Value bias = op.optional("Bias")) y = y + along_axis(bias, -1, y.rank());
  op.set(fused_activation(op, "act_type", layout.leave(y)));
}

void translate_conv(Site& op) {
  const Layout layout(op);
  const Value x = op.input("x"), filter = op.input("filter");
  const Conv conv{read_window(op, filter.rank() - 2), op.integer("groups", 1)};
  finish_conv(op, layout, apply_op(conv, {layout.enter(x), filter}));
}

void translate_conv_transpose(Site& op) {
  const Layout layout(op);
  const Value x = op.input("x"), filter = op.input("filter");
  const ConvTranspose conv{read_window(op, filter.rank() - 2), op.integer("groups", 1),
                           op.ints("output_padding", {})};
  const Value sizes = op.has("output_size") ? op.ints_value("output_size") : Value{};
  finish_conv(op, layout, apply_op(conv, {layout.enter(x), filter, sizes}));
}

Value pool(const Site& op, Value x, bool largest) {
  const int axes = x.rank() - 2;
  require(axes >= 1 && axes <= 3, "the input must have 3 to 5 axes, not {}", x.rank());
  const bool adaptive = op.flag("adaptive");
  if (op.flag("global_pooling") || (adaptive && op.ints("taps") == Ints(axes, 1))) {
    return reduce(largest ? Reduce::max : Reduce::mean, x, spatial_axes(axes), true);
  }
  if (adaptive) return apply_op(AdaptivePool{largest, op.ints("taps")}, {x});
  const Pool::Kind kind = largest                      ? Pool::max
                          : op.flag("exclusive", true) ? Pool::average
                                                       : Pool::average_padded;
  return apply_op(Pool{kind, op.ints("taps"), read_window(op, axes), op.flag("ceil_mode")}, {x});
}

void translate_pool(Site& op) {
  const Layout layout(op);
  op.set(layout.leave(pool(op, layout.enter(op.input("x")), op.choice("pooling_type", {"max", "avg"}) == 0)));
}

}  // namespace

Rules convolution_rules() {
  return {
      {"conv2d depthwise_conv2d conv3d", "conv2d depthwise_conv2d conv3d",
       "x=Input filter=Filter ; with_act fuse_relu fuse_brelu_threshold use_addto -> Output", translate_conv},
      {"conv2d_transpose depthwise_conv2d_transpose conv3d_transpose",
       "conv2d_transpose depthwise_conv2d_transpose conv3d_transpose",
       "x=Input filter=Filter output_size ; with_act fuse_relu fuse_brelu_threshold -> Output",
       translate_conv_transpose},
      {"pool2d pool3d", "pool2d pool3d",
       "x=X taps=ksize|kernel_size ; strides paddings padding_algorithm ceil_mode exclusive", translate_pool},
  };
}

}  // namespace sampan::formats
