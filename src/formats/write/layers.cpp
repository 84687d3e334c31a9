// Convolutions, pools, resizing and normalizations. Ops on maps are written channels-first, the form for
// which Paddle has every kernel.
#include <algorithm>

#include "formats/write/exporter.h"
#include "ops/fused/attention.h"
#include "ops/fused/resize_arg_max.h"
#include "ops/math/elementwise.h"
#include "ops/math/matmul.h"
#include "ops/math/reduce.h"
#include "ops/nn/conv.h"
#include "ops/nn/grid_sample.h"
#include "ops/nn/group_norm.h"
#include "ops/nn/layer_norm.h"
#include "ops/nn/pool.h"
#include "ops/nn/resize.h"
#include "ops/nn/softmax.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/generate.h"
#include "ops/tensor/index.h"
#include "ops/tensor/views.h"

namespace sampan::formats::writing {
namespace {

/// An op on the map that is its first input. Few of Paddle's take one spatial axis, so a line becomes a plane
/// with one row.
class MapOp {
 public:
  explicit MapOp(const Task& task, bool takes_lines = false)
      : task_(task), rank_(task.in[0].rank()), is_lifted_(rank_ == 3 && !takes_lines) {}

  bool is_volume() const { return rank_ == 5; }
  Attribute format() const { return word("data_format", is_volume() ? "NCDHW" : "NCHW"); }
  /// One number for each spatial axis.
  Ints each(Ints values, int64_t for_row) const {
    if (is_lifted_ && !values.empty()) values.insert(values.begin(), for_row);
    return values;
  }
  Value each(Value values) const {
    return is_lifted_ ? concat({reshape(scalar_like(values, 1), {1}), values}, 0) : values;
  }
  Operand input() const { return lifted(task_.out.operand(task_.in[0], first_order(rank_))); }
  Operand filter() const { return lifted(task_.out.operand(task_.in[1])); }

  /// With `places`, Paddle's op has a second result that is not needed.
  Value add(std::string_view name, const Operands& inputs, const Attributes& attributes,
            bool places = false) const {
    const Type& result = task_.results[0];
    Shape shape{result.shape[0], result.shape.back()};
    for (int axis = 1; axis < rank_ - 1; ++axis) shape.push_back(result.shape[axis]);
    Types types{{result.dtype, with_row(shape)}};
    if (places) types.push_back({DType::i32, types[0].shape});
    Document& document = task_.document();
    Operand y = document.add_all(name, inputs, attributes, types)[0];
    if (is_lifted_) y = document.add("squeeze", {y, document.ints({2})}, {}, {result.dtype, shape});
    return task_.out.value(y, first_order(rank_));
  }

 private:
  Shape with_row(const Shape& shape) const {
    return is_lifted_ ? Shape{shape[0], shape[1], 1, shape[2]} : shape;
  }
  Operand lifted(const Operand& x) const {
    Document& document = task_.document();
    return is_lifted_ ? document.add("unsqueeze", {x, document.ints({2})}, {}, {x.dtype, with_row(x.shape)})
                      : x;
  }

  const Task& task_;
  int rank_;
  bool is_lifted_;
};

struct Steps {
  explicit Steps(Window window) : same(window[0].same) {
    if (window.size() == 1) window.insert(window.begin(), {.same = same});
    bool is_even = true;
    for (const Stepping& axis : window) {
      require<UnsupportedError>(axis.same == same && (!same || axis.dilation == 1),
                                "SAME padding with a dilation, or along some axes only");
      is_even &= axis.before == axis.after;
    }
    for (const Stepping& axis : window) {
      strides.push_back(axis.stride);
      dilations.push_back(axis.dilation);
      paddings.push_back(axis.before);
      if (!is_even) paddings.push_back(axis.after);
    }
  }

  Attribute algorithm() const { return word("padding_algorithm", same ? "SAME" : "EXPLICIT"); }
  Attributes of_convolution(const MapOp& map, int64_t groups) const {
    return {int32s("strides", strides),     int32s("paddings", paddings), algorithm(),
            int32s("dilations", dilations), int32("groups", groups),      map.format()};
  }

  bool same;
  Ints strides, dilations, paddings;
};

Value write_conv(const Task& task, const Conv& op) {
  const MapOp map(task);
  const bool is_depthwise = op.groups > 1 && task.in[1].shape()[1] == 1;
  return map.add(map.is_volume() ? "conv3d"
                 : is_depthwise  ? "depthwise_conv2d"
                                 : "conv2d",
                 {map.input(), map.filter()}, Steps(op.window).of_convolution(map, op.groups));
}

Value write_conv_transpose(const Task& task, const ConvTranspose& op) {
  const MapOp map(task);
  const Value sizes = task.optional(2) ? map.each(task.in[2]) : task.out.ints({});
  Attributes attributes = Steps(op.window).of_convolution(map, op.groups);
  attributes.push_back(int32s("output_padding", task.optional(2) ? Ints{} : map.each(op.extra, 0)));
  if (!map.is_volume())
    return map.add("conv2d_transpose", {map.input(), map.filter(), task.out.operand(sizes)}, attributes);
  attributes.push_back(int32s("output_size", known_ints(sizes, "sizes")));
  return map.add("conv3d_transpose", {map.input(), map.filter()}, attributes);
}

Value write_pool(const Task& task, const Pool& op, bool adaptive) {
  const MapOp map(task);
  const Steps steps(op.window);
  const Ints taps = map.each(op.taps, 1);
  require<UnsupportedError>(steps.dilations == Ints(taps.size(), 1), "a dilation");
  Attributes attributes{flag("ceil_mode", op.ceil), flag("global_pooling", false),
                        flag("adaptive", adaptive)};
  if (adaptive && op.kind == Pool::max) {
    // Paddle's plain pool has adaptive windows for averages only.
    attributes.insert(attributes.end(), {int32s("kernel_size", taps), int32s("strides", steps.strides),
                                         int32s("paddings", steps.paddings)});
    return map.add(map.is_volume() ? "max_pool3d_with_index" : "max_pool2d_with_index", {map.input()},
                   attributes, true);
  }
  attributes.insert(attributes.end(),
                    {int64s("strides", steps.strides), int64s("paddings", steps.paddings), steps.algorithm(),
                     flag("exclusive", op.kind != Pool::average_padded), map.format(),
                     word("pooling_type", op.kind == Pool::max ? "max" : "avg")});
  if (!map.is_volume()) return map.add("pool2d", {map.input(), task.document().ints(taps)}, attributes);
  attributes.push_back(int64s("kernel_size", taps));
  return map.add("pool3d", {map.input()}, attributes);
}

/// A resize steps by this, and its rounding decides which cell is nearest.
float step_for(double scale) { return static_cast<float>(1 / scale); }

/// The file's scales are float32. This one gives the same step as `scale`, if any does.
double narrowed_scale(double scale) {
  const auto nearest = static_cast<float>(scale);
  return step_for(nearest) == step_for(scale) ? nearest : step_for(step_for(scale));
}

/// A nearest resize, spelled out as a lookup along each axis.
Value resize_by_lookups(Value x, Value sizes, const std::vector<double>& scales) {
  // A map that keeps all its sizes is copied, whatever the scales.
  const Value changes =
      reduce(Reduce::max, binary(Binary::not_equal, slice(shape_of(x), 0, 1, -1), sizes), {0}, false);
  for (int axis = 1; const double scale : scales) {
    const Value cells = cast(iota(slice(sizes, 0, axis - 1, axis)), DType::f32);
    const Value step = where(changes, scalar_like(cells, step_for(scale)), scalar_like(cells, 1));
    const Value places = binary(Binary::minimum, cast(cells * step, DType::i64), size_along(x, axis) - 1);
    x = apply_op(Gather{.axis = axis++, .wraps = false}, {x, places});
  }
  return x;
}

Value write_resize(const Task& task, const Resize& op) {
  // Paddle's bilinear kernel takes no step where one cell is left.
  const bool is_line = task.in[0].rank() == 3 && op.mode == Resize::linear && op.steps_for_one;
  const MapOp map(task, is_line);
  require<UnsupportedError>(op.grid != (op.mode == Resize::nearest ? Resize::half_pixel : Resize::origin) ||
                                op.mode == Resize::linear,
                            "this grid for this mode");
  const Shape& result = task.results[0].shape;
  require<UnsupportedError>(!map.is_volume() || op.grid != Resize::half_pixel || op.steps_for_one ||
                                std::count(result.begin() + 1, result.end() - 1, 1) == 0,
                            "a volume that is resized to one cell as in Paddle 2");
  Value sizes = task.optional(1);
  std::vector<double> scales;
  if (const Value given = task.optional(2)) {
    require<UnsupportedError>(given.type().value.defined(), "scales that are computed at run time");
    const std::vector<double> wanted = to_doubles(given.type().value);
    // Only a short binary fraction surely gives the same sizes in float32 as in float64.
    const auto is_short = [](double scale) { return scale * 256 == convert<int16_t>(scale * 256); };
    if (!sizes && !std::ranges::all_of(wanted, is_short))
      sizes = cast(cast(slice(shape_of(task.in[0]), 0, 1, -1), given.dtype()) * given, DType::i64);
    // An interpolation hardly notices the last bit of its step, but a nearest cell can jump.
    const auto keeps_step = [](double scale) { return step_for(narrowed_scale(scale)) == step_for(scale); };
    if (op.mode == Resize::nearest && op.grid == Resize::origin && !std::ranges::all_of(wanted, keeps_step))
      return resize_by_lookups(task.in[0], cast(sizes, DType::i64), wanted);
    scales = to_doubles(map.each(given).type().value);
    std::ranges::transform(scales, scales.begin(), narrowed_scale);
  }
  Ints fixed(3, -1);
  Operand computed;
  if (sizes && scales.empty() && sizes.type().value.defined()) {
    const Ints known = map.each(known_ints(sizes, "sizes"), 1);
    std::copy_backward(known.begin(), known.end(), fixed.end());
  } else if (sizes) {
    computed = task.out.operand(cast(map.each(sizes), DType::i32));
  }
  const char* const linear = map.is_volume() ? "trilinear" : is_line ? "linear" : "bilinear";
  const char* const method = op.mode == Resize::nearest ? "nearest"
                             : op.mode == Resize::cubic ? "bicubic"
                                                        : linear;
  // These kernels take "NCDHW" for a channels-last format.
  return map.add(text("{}_interp", method), {map.input(), computed, {}, {}},
                 {word("data_format", "NCHW"), int32("out_d", fixed[0]), int32("out_h", fixed[1]),
                  int32("out_w", fixed[2]), float32s("scale", scales), word("interp_method", method),
                  flag("align_corners", op.grid == Resize::corners),
                  int32("align_mode", op.grid == Resize::half_pixel ? 0 : 1)});
}

Value write_grid_sample(const Task& task, const GridSample& op) {
  require<UnsupportedError>(op.mode != GridSample::nearest_away, "the rounding of Paddle 2");
  const MapOp map(task);
  constexpr const char* outsides[] = {"zeros", "border", "reflection"};
  return map.add("grid_sample", {map.input(), task.out.operand(task.in[1])},
                 {word("mode", op.mode == GridSample::linear ? "bilinear" : "nearest"),
                  word("padding_mode", outsides[op.outside]), flag("align_corners", op.align_corners)});
}

/// Paddle's norms give their means and variances too, in `statistics`.
Value write_norm(const Task& task, std::string_view name, const Attributes& attributes, const Ints& order,
                 const Shape& statistics) {
  Exporter& out = task.out;
  const Operand x = out.operand(task.in[0], order);
  const Operands results =
      task.document().add_all(name, {x, out.operand(task.optional(1)), out.operand(task.optional(2))},
                              attributes, {{x.dtype, x.shape}, {x.dtype, statistics}, {x.dtype, statistics}});
  return out.value(results[0], order);
}

Value write_group_norm(const Task& task, const GroupNorm& op) {
  const Value x = task.in[0];
  const Attribute epsilon = float32("epsilon", op.epsilon);
  if (op.groups == 0)
    return write_norm(task, "instance_norm", {epsilon}, first_order(x.rank()), {Shape::dynamic});
  return write_norm(task, "group_norm", {epsilon, int32("groups", op.groups), word("data_format", "NCHW")},
                    first_order(x.rank()), {x.shape()[0], op.groups});
}

Value write_attention(const Task& task, float scale) {
  Value scores = matmul(task.in[0], task.in[1], false, true) * scale;
  if (const Value mask = task.optional(3)) scores = scores + mask;
  return transpose(matmul(softmax(scores, -1), task.in[2]), {0, 2, 1, 3});
}

}  // namespace

Values write_layer(const Task& task) {
  if (const auto* op = task.op.as<fused::Attention>()) return {write_attention(task, op->scale)};
  if (const auto* op = task.op.as<fused::ResizeArgMax>())
    return {cast(apply_op(ArgExtreme{3}, {apply_op(op->resize, task.in)}), op->dtype)};
  if (const auto* op = task.op.as<Conv>()) return {write_conv(task, *op)};
  if (const auto* op = task.op.as<ConvTranspose>()) return {write_conv_transpose(task, *op)};
  if (const auto* op = task.op.as<Pool>()) return {write_pool(task, *op, false)};
  if (const auto* op = task.op.as<Resize>()) return {write_resize(task, *op)};
  if (const auto* op = task.op.as<GridSample>()) return {write_grid_sample(task, *op)};
  if (const auto* op = task.op.as<GroupNorm>()) return {write_group_norm(task, *op)};
  if (const auto* op = task.op.as<AdaptivePool>()) {
    return {write_pool(task, {op->largest ? Pool::max : Pool::average, op->sizes, Window(op->sizes.size())},
                       true)};
  }
  if (task.op.as<Softmax>()) {
    const Ints order = task.out.order(task.in[0]);
    return {task.add("softmax", {task.out.operand(task.in[0], order)}, {int32("axis", order.back())}, order)};
  }
  if (const auto* op = task.op.as<LayerNorm>(); op != nullptr && task.in[0].rank() > 1) {
    const Shape& shape = task.in[0].shape();
    return {write_norm(task, "layer_norm",
                       {float32("epsilon", op->epsilon), int32("begin_norm_axis", shape.rank() - 1)},
                       plain_order(shape.rank()), Shape(std::span(shape.begin(), shape.end() - 1)))};
  }
  return {};
}

}  // namespace sampan::formats::writing
