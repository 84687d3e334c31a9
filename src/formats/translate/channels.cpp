// Ops that work across the channels of a map.
#include "formats/translate/layout.h"
#include "ops/infer.h"
#include "ops/math/formulas.h"
#include "ops/math/reduce.h"
#include "ops/nn/group_norm.h"
#include "ops/nn/response_norm.h"
#include "ops/nn/shuffle.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/rearrange.h"
#include "ops/tensor/views.h"

namespace sampan::formats {
namespace {

void translate_group_norm(Site& op) {
  const Layout layout(op);
  const bool grouped = op.type() == "group_norm";
  const GroupNorm norm{grouped ? op.integer("groups") : 0, op.number("epsilon", 1e-5)};
  require(!grouped || norm.groups > 0, "the number of groups must be positive, but is {}", norm.groups);
  op.set(
      layout.leave(apply_op(norm, {layout.enter(op.input("x")), op.optional("scale"), op.optional("bias")})));
}

void translate_lrn(Site& op) {
  const Layout layout(op);
  op.choice("norm_region", {"AcrossChannels"});
  const ResponseNorm norm{.size = op.integer("n", 5),
                          .alpha = op.number("alpha", 1e-4),
                          .beta = op.number("beta", 0.75),
                          .k = op.number("k", 2)};
  op.set(layout.leave(response_norm(layout.enter(op.input("x")), norm)));
}

void translate_affine_channel(Site& op) {
  const Layout layout(op);
  const Value x = op.input("x");
  op.set(x * layout.per_channel(op.input("scale"), x) + layout.per_channel(op.input("bias"), x));
}

// A scale for each channel of each image, and a whole map to add.
void translate_axpy(Site& op) {
  const Value x = op.input("x");
  require(x.rank() >= 2, "{} has no channels", x.type());
  const Value sizes = concat({size_along(x, 0), size_along(x, 1), op.graph().ints(Ints(x.rank() - 2, 1))}, 0);
  op.set(x * reshape(op.input("scale"), sizes) + op.input("bias"));
}

void translate_maxout(Site& op) {
  const Value x = op.input("x");
  const int axis = wrap_axis(op.integer("axis", 1), x.rank());
  const int64_t size = op.integer("groups");
  require(size > 0, "the size of a group must be positive, but is {}", size);
  const Value group = op.graph().ints({size});
  const Value groups = unflatten(move_axis(x, axis, -1), -1, {size_along(x, axis) / group, group});
  op.set(move_axis(reduce(Reduce::max, groups, {-1}, false), -1, axis));
}

// Of each clip's frames, the first share of the channels moves one frame on, and the second one frame back.
void translate_temporal_shift(Site& op) {
  const Layout layout(op);
  const int64_t frames = op.integer("seg_num");
  const double share = op.number("shift_ratio", 0.25);
  require(frames > 0 && share >= 0 && share <= 0.5, "a share of {} of {} frames cannot be shifted", share,
          frames);
  const Value x = layout.enter(op.input("x")), length = op.graph().ints({frames}),
              channels = size_along(x, -1);
  const Value clips = unflatten(x, 0, {size_along(x, 0) / length, length});
  const Value first = cast(cast(channels, DType::f32) * share, DType::i64);
  const Value second = cast(cast(channels, DType::f32) * (2 * share), DType::i64);
  const Value later = pad_axis(slice_between(clips, -1, op.graph().ints({0}), first), 1, 1, -1);
  const Value earlier = pad_axis(slice_between(clips, -1, first, second), 1, -1, 1);
  op.set(
      layout.leave(flatten(concat({later, earlier, slice_between(clips, -1, second, channels)}, -1), 0, 1)));
}

void translate_pixel_unshuffle(Site& op) {
  const Layout layout(op);
  op.set(layout.leave(pixel_unshuffle(layout.enter(op.input("x")), op.integer("downscale_factor", 1))));
}

}  // namespace

Rules channel_rules() {
  return {
      {"group_norm instance_norm", "group_norm instance_norm", "x=X scale=Scale bias=Bias ; momentum -> Y",
       translate_group_norm},
      {"lrn", "lrn", "x=X", translate_lrn},
      {"affine_channel", "affine_channel", "x=X scale=Scale bias=Bias", translate_affine_channel},
      {"axpy", "", "x=X scale=Scale bias=Bias", translate_axpy},
      {"maxout", "maxout", "x=X", translate_maxout},
      {"temporal_shift", "temporal_shift", "x=X", translate_temporal_shift},
      {"pixel_unshuffle", "pixel_unshuffle", "x=X", translate_pixel_unshuffle},
  };
}

}  // namespace sampan::formats
