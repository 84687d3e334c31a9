// Identities between neighbours that only meet once the transposes between them are gone.
#include <algorithm>

#include "ops/fused/resize_arg_max.h"
#include "ops/math/elementwise.h"
#include "ops/math/matmul.h"
#include "ops/math/reduce.h"
#include "ops/nn/conv.h"
#include "ops/tensor/index.h"
#include "ops/tensor/pad.h"
#include "ops/tensor/views.h"
#include "passes/rewrite.h"

namespace sampan::passes {
namespace {

/// Zeros added before a convolution are just more of its own padding.
Values padded_conv(const Op& op, const Values& in) {
  const auto* conv = op.as<Conv>();
  const Made<Pad> pad(conv ? in[0] : Value{});
  if (!pad || pad->mode != Pad::constant || pad->value != 0 || !is_constant(pad[1])) return {};
  const Ints amounts = pad[1].type().ints();
  if (std::ssize(amounts) != 2 * in[0].rank()) return {};
  Conv wider = *conv;
  for (int i = 0; i < std::ssize(amounts); ++i) {
    const int axis = i / 2 - 1;
    if (amounts[i] == 0) continue;
    if (axis < 0 || axis == std::ssize(wider.window) || wider.window[axis].same || amounts[i] < 0 ||
        amounts[i] > 1024)
      return {};
    (i % 2 == 0 ? wider.window[axis].before : wider.window[axis].after) += amounts[i];
  }
  return {apply_op(wider, {pad[0], in[1]})};
}

/// With several outputs for each channel, repeating the channels leaves a plain depthwise convolution.
Values channel_multiplier(const Op& op, const Values& in) {
  const auto* conv = op.as<Conv>();
  if (!conv || conv->groups == 1 || !is_constant(in[1]) || in[0].shape().back() != conv->groups) return {};
  const int64_t outputs = in[1].shape()[0], multiplier = outputs / conv->groups;
  if (multiplier == 1 || multiplier > 8) return {};
  Ints repeated(outputs);
  for (int64_t i = 0; i < outputs; ++i) repeated[i] = i / multiplier;
  return {apply_op(Conv{conv->window, outputs}, {gather(in[0], in[0].builder->ints(repeated), -1), in[1]})};
}

Values resized_arg_max(const Op& op, const Values& in) {
  if (const auto* narrow = op.as<Cast>(); narrow && narrow->to == DType::i32) {
    const Made<fused::ResizeArgMax> wide(in[0]);
    return wide ? Values{apply_op(fused::ResizeArgMax{wide->resize, DType::i32}, {wide[0], wide[1], wide[2]})}
                : Values{};
  }
  const auto* best = op.as<ArgExtreme>();
  const Made<Resize> resize(best && best->largest && best->axis == 3 && in[0].rank() == 4 ? in[0] : Value{});
  if (!resize || resize->mode == Resize::cubic || in[0].dtype() != DType::f32) return {};
  const Value places = apply_op(fused::ResizeArgMax{*resize}, {resize[0], resize[1], resize[2]});
  return {best->keep_axis ? unsqueeze(places, {3}) : places};
}

bool mixes_channels_only(const Conv& conv, Value filter) {
  return conv.groups == 1 && conv.window == Window(2) && is_constant(filter) &&
         filter.shape().count(2, 4) == 1;
}

/// A value that is an affine function of each pixel of `x`: a 1x1 convolution, with a scale and a shift for
/// each channel.
struct Mixed {
  Value x, filter, scale, shift;

  explicit Mixed(Value value) {
    if (value.rank() != 4) return;
    const auto is_per_channel = [](Value c) {
      return is_constant(c) && (c.rank() == 0 || c.shape().count() == c.shape().back());
    };
    std::vector<Made<Binary>> steps;
    for (Made<Binary> step(value); step && steps.size() < 4 && is_per_channel(step[1]);
         step = Made<Binary>(value)) {
      if ((step->kind != Binary::add && step->kind != Binary::multiply) || step[0].shape() != value.shape())
        return;
      steps.push_back(step);
      value = step[0];
    }
    const Made<Conv> conv(value);
    if (!conv || !mixes_channels_only(*conv, conv[1])) return;
    x = conv[0];
    filter = conv[1];
    shift = x.builder->constant(Tensor(DType::f32, {1, 1, 1, outputs()}));
    scale = shift + 1;
    for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
      shift = binary((*step)->kind, shift, (*step)[1]);
      if ((*step)->kind == Binary::multiply) scale = scale * (*step)[1];
    }
  }

  int64_t inputs() const { return filter.shape()[1]; }
  int64_t outputs() const { return filter.shape()[0]; }
};

/// The mean of a widened map is the widened mean. The wide map then need not outlive a squeeze-excite gate.
Values mean_before_widening(const Op& op, const Values& in) {
  const auto* mean = op.as<Reduce>();
  if (!mean || mean->kind != Reduce::mean || mean->axes != Ints{1, 2} || !mean->keep_axes) return {};
  const Mixed wide(in[0]);
  if (!wide.x || 2 * wide.inputs() > wide.outputs()) return {};
  return {apply_op(Conv{Window(2)}, {apply_op(op, {wide.x}), wide.filter}) * wide.scale + wide.shift};
}

/// Two 1x1 convolutions with no activation between them are one, unless the first is a bottleneck.
Values two_mixes(const Op& op, const Values& in) {
  const auto* second = op.as<Conv>();
  if (!second || !mixes_channels_only(*second, in[1])) return {};
  const Mixed first(in[0]);
  if (!first.x || 4 * first.inputs() > 5 * first.outputs()) return {};
  const Value product =
      matmul(flatten(in[1], 1, 3) * flatten(first.scale, 0, 3), flatten(first.filter, 1, 3));
  return {apply_op(op, {first.x, unsqueeze(product, {2, 3})}) + apply_op(op, {first.shift, in[1]})};
}

}  // namespace

GraphPointer merge(const Graph& graph, Context& context) {
  constexpr Rule rules[] = {padded_conv, channel_multiplier, resized_arg_max, mean_before_widening,
                            two_mixes};
  return rewrite(graph, rules, &context);
}

}  // namespace sampan::passes
