// Ops that move the pixels of a map: interpolation, padding and shuffles.
#include <cmath>

#include "formats/translate/layout.h"
#include "ops/math/elementwise.h"
#include "ops/nn/resize.h"
#include "ops/nn/shuffle.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/index.h"
#include "ops/tensor/pad.h"
#include "ops/tensor/views.h"

namespace sampan::formats {
namespace {

/// One scale for each spatial axis, in the width that the file has; absent if the op gives none.
Value read_scales(const Site& op, int axes) {
  const Values given = op.list("scale");
  if (given.empty()) return {};
  if (op.is_known("scale")) {
    const std::vector<double> numbers = op.numbers("scale");
    if (numbers.empty() || numbers[0] <= 0) return {};
  }
  const Value scales = op.vector_value("scale", given[0].dtype() == DType::f64 ? DType::f64 : DType::f32);
  return scales.shape()[0] == axes ? scales : expand(scales, op.graph().ints({axes}));
}

bool are_whole(Value scales) {
  if (!scales.type().value.defined()) return false;
  for (const double scale : to_doubles(scales.type().value)) {
    if (scale != std::floor(scale)) return false;
  }
  return true;
}

Resize read_method(const Site& op) {
  const std::string method = op.string("interp_method", op.type());
  const auto is = [&](std::string_view part) { return method.find(part) != std::string::npos; };
  require<UnsupportedError>(is("nearest") || is("linear") || is("cubic"), "the method \"{}\"", method);
  const Resize::Mode mode = is("nearest") ? Resize::nearest : is("linear") ? Resize::linear : Resize::cubic;
  const bool centred = op.integer("align_mode", 1) == 0;
  if (op.flag("align_corners", true)) return {mode, Resize::corners};
  return {mode,
          mode == Resize::cubic || (mode == Resize::linear && centred) ? Resize::half_pixel : Resize::origin};
}

void translate_interpolation(Site& op) {
  const Layout layout(op);
  const Value x = layout.enter(op.input("x"));
  const int axes = x.rank() - 2;
  require(axes >= 1 && axes <= 3, "the input must have 3 to 5 axes, not {}", x.rank());

  Value sizes, scales;
  if (op.has("size_list")) {
    sizes = op.ints_value("size_list");
  } else {
    scales = read_scales(op, axes);
    if (op.has("sizes")) sizes = op.ints_value("sizes");
  }
  if (!sizes && !scales) {
    const Ints given{op.integer("out_d", -1), op.integer("out_h", -1), op.integer("out_w", -1)};
    sizes = op.graph().ints(Ints(given.end() - axes, given.end()));
  }
  // The first version of these ops takes only the sizes from a scale, and steps by their ratio.
  if (op.variant<bool>() && scales && (sizes || !are_whole(scales))) {
    if (!sizes) sizes = cast(cast(slice(shape_of(x), 0, 1, -1), scales.dtype()) * scales, DType::i64);
    scales = {};
  }
  Resize resize = read_method(op);
  // Where one cell is left, Paddle takes the first. Its linear and trilinear kernels of 3.3 no longer do.
  resize.steps_for_one = !op.is_legacy() && resize.mode == Resize::linear && axes != 2;
  op.set(layout.leave(
      apply_op(op.type() == "interp_antialias" ? Op(SmoothResize{resize}) : Op(resize), {x, sizes, scales})));
}

void translate_pad(Site& op) {
  op.set(apply_op(Pad{Pad::constant, op.number("pad_value", 0)}, {op.input("x"), op.ints_value("paddings")}));
}

/// `pad2d` lists its amounts from the first spatial axis, and `pad3d` from the last.
void translate_spatial_pad(Site& op) {
  const int axes = op.variant();
  const Value x = op.input("x"), given = op.ints_value("paddings");
  require(x.rank() == axes + 2 && may_equal(given.shape()[0], int64_t{2} * axes),
          "the paddings {} do not fit {}", given.type(), x.type());
  const int first = Layout(op).is_channels_last() ? 1 : 2;
  Ints places(2 * static_cast<size_t>(x.rank()));  // In the paddings, with a zero put before them.
  for (int axis = 0; axis < axes; ++axis) {
    const int pair = axes == 2 ? axis : axes - 1 - axis;
    for (const int side : {0, 1}) places[2 * (first + axis) + side] = 1 + 2 * pair + side;
  }
  const Value amounts = gather(concat({op.graph().ints({0}), given}, 0), op.graph().ints(places), 0);

  constexpr Pad::Mode modes[] = {Pad::constant, Pad::reflect, Pad::replicate, Pad::replicate, Pad::circular};
  const Pad::Mode mode = modes[op.choice("mode", {"constant", "reflect", "replicate", "edge", "circular"})];
  op.set(apply_op(Pad{mode, op.number("pad_value", 0)}, {x, amounts}));
}

void translate_pixel_shuffle(Site& op) {
  const Layout layout(op);
  op.set(layout.leave(pixel_shuffle(layout.enter(op.input("x")), op.integer("upscale_factor", 1))));
}

void translate_channel_shuffle(Site& op) {
  const Layout layout(op);
  op.set(layout.leave(channel_shuffle(layout.enter(op.input("x")), op.integer("groups", 1))));
}

}  // namespace

Rules resampling_rules() {
  constexpr std::string_view interpolation =
      "x=X sizes=OutSize size_list=SizeTensor scale=Scale ; out_d out_h out_w";
  return {
      {"nearest_interp_v2 linear_interp_v2 bilinear_interp_v2 trilinear_interp_v2 bicubic_interp_v2",
       "nearest_interp linear_interp bilinear_interp trilinear_interp bicubic_interp interp_antialias",
       interpolation, translate_interpolation, false},
      {"nearest_interp linear_interp bilinear_interp trilinear_interp bicubic_interp",
       "legacy_nearest_interp legacy_bilinear_interp", interpolation, translate_interpolation, true},
      {"pad", "pad", "x=X pad_value", translate_pad},
      {"pad2d", "", "x=X paddings=Paddings", translate_spatial_pad, 2},
      {"pad3d", "pad3d", "x=X paddings=Paddings ; pad_value=value", translate_spatial_pad, 3},
      {"pixel_shuffle", "pixel_shuffle", "x=X", translate_pixel_shuffle},
      {"shuffle_channel channel_shuffle", "shuffle_channel channel_shuffle", "x=X ; groups=group",
       translate_channel_shuffle},
  };
}

}  // namespace sampan::formats
