#include "devices/describe.h"

#include <sampan/device.h>

#include <algorithm>
#include <cmath>

#include "ops/fused/attention.h"
#include "ops/fused/resize_arg_max.h"
#include "ops/infer.h"
#include "ops/math/elementwise.h"
#include "ops/math/matmul.h"
#include "ops/math/order.h"
#include "ops/math/quantize.h"
#include "ops/math/reduce.h"
#include "ops/nn/batch_norm.h"
#include "ops/nn/best_class.h"
#include "ops/nn/conv.h"
#include "ops/nn/group_norm.h"
#include "ops/nn/layer_norm.h"
#include "ops/nn/pool.h"
#include "ops/nn/response_norm.h"
#include "ops/nn/softmax.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/index.h"
#include "ops/tensor/pad.h"
#include "ops/tensor/views.h"

namespace sampan::devices {
namespace {

constexpr int64_t unknown = SAMPAN_DEV_UNKNOWN;

Attribute integer(const char* name, int64_t value) { return {name, {value}}; }
Attribute real(const char* name, double value) { return {name, {}, {value}}; }

/// A list of sizes, bounds or amounts, with the ABI's mark for what is not known.
Ints operand(const Type& list) {
  Ints values = list.ints();
  std::ranges::replace(values, unknown_int, unknown);
  return values;
}

Ints spatial(const Shape& map) { return {map.begin() + 1, map.end() - 1}; }
Ints taps_of(const Shape& filter) { return {filter.begin() + 2, filter.end()}; }

/// A window with explicit padding, such that the plain formula gives the output's sizes.
struct ExplicitWindow {
  Ints strides, dilations, before, after;
  /// Whether some window has no cell inside the map.
  bool misses = false;

  /// With `ceil`, the output may be larger than the window's own padding gives.
  ExplicitWindow(const Window& window, const Ints& taps, const Shape& in, const Shape& out, bool ceil,
                 bool transposed) {
    for (int axis = 0; axis < std::ssize(window); ++axis) {
      const int64_t size = in[axis + 1], count = out[axis + 1];
      Stepping step = window[axis];
      if (size > 0 && count > 0 && taps[axis] > 0) {
        step = step.resolved(size, taps[axis]);
        const int64_t span = (taps[axis] - 1) * step.dilation + 1;
        step.after = transposed ? (size - 1) * step.stride + span - step.before - count
                                : std::max(step.after, (count - 1) * step.stride + span - step.before - size);
        misses |=
            span <= step.before || (count - 1) * step.stride - step.before >= size || step.dilation > size;
      } else if (step.same) {
        step.before = step.after = unknown;
      } else if (ceil) {
        step.after = unknown;
      }
      strides.push_back(step.stride);
      dilations.push_back(step.dilation);
      before.push_back(step.before);
      after.push_back(step.after);
    }
  }

  std::vector<Attribute> with(std::vector<Attribute> more) const {
    more.insert(more.end(),
                {{"strides", strides}, {"dilations", dilations}, {"before", before}, {"after", after}});
    return more;
  }
};

Description convolution(const char* name, const Conv& conv, const Shape& filter, const Shape& in,
                        const Shape& out) {
  const ExplicitWindow window(conv.window, taps_of(filter), in, out, false, false);
  return {name, 2, window.with({integer("groups", conv.groups)})};
}

Description transposed_convolution(const ConvTranspose& op, Inputs in, const Shape& out) {
  Window cropped = op.window;
  for (size_t axis = 0; axis < op.extra.size() && !in.has(2); ++axis) {
    if (!cropped[axis].same) cropped[axis].after -= op.extra[axis];
  }
  const ExplicitWindow window(cropped, taps_of(in[1].shape), in[0].shape, out, in.has(2), true);
  return {"conv_transpose", 2, window.with({integer("groups", op.groups)})};
}

Description pooling(const Pool& op, const Shape& in, const Shape& out) {
  const ExplicitWindow window(op.window, op.taps, in, out, op.ceil, false);
  Description described{op.kind == Pool::max ? "max_pool" : "average_pool", 1,
                        window.with({{"taps", op.taps}})};
  if (op.kind != Pool::max)
    described.attributes.push_back(
        {"counted", op.kind == Pool::average ? Ints(op.taps.size()) : window.before});
  if (window.misses) described.objection = "a window may lie wholly outside the map";
  return described;
}

Description resizing(const char* name, const Resize& op, Inputs in) {
  const Shape &from = in[0].shape, to = op.infer(in)[0].shape;
  const bool has_scales = in.has(2);
  const bool is_known = std::ranges::min(spatial(from)) > 0 && std::ranges::min(spatial(to)) > 0 &&
                        (!has_scales || in[2].value.defined());
  std::vector<double> steps(from.rank() - 2, NAN);
  for (int axis = 0; is_known && axis < std::ssize(steps); ++axis) {
    const double scale = has_scales ? to_doubles(in[2].value)[axis] : 0;
    steps[axis] = from == to ? 1 : op.step(from[axis + 1], to[axis + 1], scale);
  }
  return {name, 1, {integer("mode", op.mode), integer("grid", op.grid), {"steps", {}, steps}}};
}

Description slicing(const Slice& op, Inputs in) {
  const Ints given_starts = operand(in[1]),
             given_steps = in.has(3) ? operand(in[3]) : Ints(op.axes.size(), 1);
  Ints starts(in[0].rank(), 0), steps(in[0].rank(), 1);
  for (size_t i = 0; i < op.axes.size(); ++i) {
    const int axis = static_cast<int>(op.axes[i]);
    const int64_t size = in[0].shape[axis], start = given_starts[i], step = given_steps[i];
    steps[axis] = step == unknown ? unknown : std::clamp(step, -max_size, max_size);
    if (start != unknown && size > 0) {
      starts[axis] = std::clamp<int64_t>(start < 0 ? start + size : start, 0, size - 1);
    } else {
      starts[axis] = start >= 0 && step > 0 ? start : unknown;
    }
  }
  return {"slice", 1, {{"starts", starts}, {"steps", steps}}};
}

Description chunking(const Chunk& op, const Shape& out) {
  Ints starts(out.rank(), 0);
  starts[op.axis] = out[op.axis] < 0 && op.index > 0 ? unknown : op.index * out[op.axis];
  return {"slice", 1, {{"starts", starts}, {"steps", Ints(out.rank(), 1)}}};
}

Description padding(const Pad& op, Inputs in) {
  const Ints amounts = operand(in[1]);
  Ints sides[2] = {Ints(in[0].rank()), Ints(in[0].rank())};
  for (size_t i = 0; i < amounts.size(); ++i) sides[i % 2][i / 2] = amounts[i];
  const bool crops =
      std::ranges::any_of(amounts, [](int64_t amount) { return amount < 0 && amount != unknown; });
  return {"pad",
          1,
          {{"before", sides[0]}, {"after", sides[1]}, integer("mode", op.mode), real("value", op.value)},
          crops ? "the padding is negative" : ""};
}

Description describe_map_op(const Op& op, Inputs in, const Shape& out) {
  if (const auto* f = op.as<Conv>()) return convolution("conv", *f, in[1].shape, in[0].shape, out);
  if (const auto* f = op.as<ConvTranspose>()) return transposed_convolution(*f, in, out);
  if (const auto* f = op.as<Pool>()) return pooling(*f, in[0].shape, out);
  if (const auto* f = op.as<AdaptivePool>())
    return {f->largest ? "adaptive_max_pool" : "adaptive_average_pool"};
  if (const auto* f = op.as<Resize>()) return resizing("resize", *f, in);
  if (const auto* f = op.as<fused::ResizeArgMax>()) return resizing("resize_arg_max", f->resize, in);
  if (const auto* f = op.as<ResponseNorm>()) {
    return {"lrn",
            1,
            {integer("before", f->before()), integer("after", f->after()), real("alpha", f->alpha),
             real("beta", f->beta), real("k", f->k)}};
  }
  if (const auto* f = op.as<GroupNorm>()) {
    const int64_t groups = f->groups > 0 ? f->groups : out.back() < 0 ? unknown : out.back();
    return {"group_norm", 3, {integer("groups", groups), real("epsilon", f->epsilon)}};
  }
  return {};
}

Description describe_training_op(const Op& op, Inputs in, const Shape& out) {
  if (const auto* f = op.as<BatchNorm>()) return {"batch_norm", 3, {real("epsilon", f->epsilon)}};
  if (const auto* f = op.as<BatchNormGradient>())
    return {"batch_norm_gradient", 5, {real("epsilon", f->epsilon)}};
  if (const auto* f = op.as<FilterGradient>())
    return convolution("filter_gradient", f->conv, f->filter, in[0].shape, in[1].shape);
  Description described;
  if (const auto* f = op.as<PoolGradient>()) described = pooling(f->pool, out, in[0].shape);
  if (const auto* f = op.as<ResponseNormGradient>()) described = describe_map_op(f->norm, in, out);
  if (described.op.empty()) return {};
  described.inputs = described.op == "average_pool" ? 1 : 2;
  described.op += "_gradient";
  return described;
}

Description describe_movement(const Op& op, Inputs in, const Shape& out) {
  if (op.as<Reshape>() || op.as<Squeeze>() || op.as<Unsqueeze>() || op.as<Flatten>()) return {"reshape"};
  if (op.as<Expand>()) return {"expand"};
  if (const auto* f = op.as<Transpose>()) return {"transpose", 1, {{"order", f->order}}};
  if (const auto* f = op.as<Slice>()) return slicing(*f, in);
  if (const auto* f = op.as<Chunk>()) return chunking(*f, out);
  if (const auto* f = op.as<Concat>()) return {"concat", in.size(), {integer("axis", f->axis)}};
  if (const auto* f = op.as<Pad>()) return padding(*f, in);
  if (const auto* f = op.as<Gather>())
    return {"gather", 2, {integer("axis", f->axis), integer("wraps", f->wraps)}};
  return {};
}

Description describe_arithmetic(const Op& op, Inputs /*in*/, const Shape& /*out*/) {
  if (const auto* f = op.as<Unary>())
    return {Unary{f->kind}.describe(), 1, {real("a", f->a), real("b", f->b)}};
  if (op.as<Binary>()) return {op.describe(), 2};
  if (op.as<Where>()) return {"where", 3};
  if (op.as<Cast>() || op.as<Softmax>()) return {op.name()};
  if (const auto* f = op.as<MatMul>())
    return {"matmul", 2, {integer("transpose_a", f->transpose_a), integer("transpose_b", f->transpose_b)}};
  if (const auto* f = op.as<fused::Attention>()) return {"attention", 4, {real("scale", f->scale)}};
  if (const auto* f = op.as<LayerNorm>()) return {"layer_norm", 3, {real("epsilon", f->epsilon)}};
  if (const auto* f = op.as<Reduce>()) {
    constexpr const char* names[] = {"reduce_sum", "reduce_mean", "reduce_max", "reduce_min",
                                     "reduce_product"};
    return {names[f->kind], 1, {{"axes", f->axes}, integer("keep_axes", f->keep_axes)}};
  }
  if (const auto* f = op.as<ArgExtreme>())
    return {f->largest ? "arg_max" : "arg_min",
            1,
            {integer("axis", f->axis), integer("keep_axis", f->keep_axis)}};
  if (const auto* f = op.as<BestClass>()) return {"best_class", 1, {integer("softmax", f->softmax)}};
  if (const auto* f = op.as<Cumulate>(); f && f->kind == Cumulate::sum)
    return {"cumulative_sum", 1, {integer("axis", f->axis), integer("exclusive", f->exclusive)}};
  if (const auto* f = op.as<Quantize>()) {
    return {"quantize",
            3,
            {integer("axis", f->axis), integer("low", f->low), integer("high", f->high),
             integer("to_even", f->to_even)}};
  }
  if (const auto* f = op.as<Dequantize>()) return {"dequantize", 3, {integer("axis", f->axis)}};
  return {};
}

}  // namespace

void Description::add_to(Digest& digest) const {
  digest.add(op);
  for (const Attribute& a : attributes)
    digest.add_all(a.integers.data(), a.integers.size()).add_all(a.reals.data(), a.reals.size());
}

Description describe(const Op& op, Inputs in, const Types& out) {
  if (out.empty()) return {};
  for (const auto family : {describe_arithmetic, describe_movement, describe_map_op, describe_training_op}) {
    if (Description described = family(op, in, out[0].shape); !described.op.empty()) return described;
  }
  return {};
}

}  // namespace sampan::devices
