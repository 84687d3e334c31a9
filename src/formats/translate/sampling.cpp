// Ops that read a map on a grid or through sliding windows, beyond convolution and plain pooling.
#include <algorithm>

#include "formats/translate/layout.h"
#include "ops/math/formulas.h"
#include "ops/math/reduce.h"
#include "ops/nn/grid_sample.h"
#include "ops/nn/pool.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/generate.h"
#include "ops/tensor/index.h"
#include "ops/tensor/pad.h"
#include "ops/tensor/rearrange.h"
#include "ops/tensor/views.h"

namespace sampan::formats {
namespace {

void translate_grid_sample(Site& op) {
  // Paddle 3 changed how halves round.
  const GridSample::Mode nearest = op.is_legacy() ? GridSample::nearest_away : GridSample::nearest_even;
  const GridSample sample{
      op.choice("mode", {"bilinear", "nearest"}) == 0 ? GridSample::linear : nearest,
      static_cast<GridSample::Outside>(op.choice("padding_mode", {"zeros", "border", "reflection"})),
      op.flag("align_corners", true)};
  op.set(channels_first(apply_op(sample, {channels_last(op.input("x")), op.input("grid")})));
}

// theta [N, axes, axes + 1] applied to the centre of each cell of a map of the sizes [N, C, spatial...].
void translate_affine_grid(Site& op) {
  const Value theta = op.input("theta"), sizes = op.ints_value("sizes");
  require_rank(theta.type(), 3, "theta");
  const std::optional<Type> declared = op.declared();
  const int64_t rank = sizes.shape()[0] < 0 && declared ? declared->rank() : sizes.shape()[0];
  require(rank == 4 || rank == 5, "a grid has 2 or 3 axes, so its sizes cannot be {}", sizes.type());
  const int axes = static_cast<int>(rank) - 2;
  const Value columns = unflatten(theta, 2, {op.graph().ints({axes + 1})});
  const auto column = [&](int64_t i) { return unsqueeze(pick(columns, 2, i), spatial_axes(axes)); };
  Value grid = column(axes);
  Ints trailing;
  for (int64_t i = 0; i < axes; ++i) {
    const Value count = pick(sizes, 0, -1 - i), cells = cast(count, DType::f64);
    const Value end = op.flag("align_corners", true) ? scalar_like(cells, 1) : (cells - 1) / cells;
    trailing.push_back(i + 1);
    grid = grid + unsqueeze(cast(linspace(-end, end, count), theta.dtype()), trailing) * column(i);
  }
  op.set(grid);
}

// The windows of `unfold` and `fold`. Their paddings are top, left, bottom, right.
struct Patches {
  Ints taps, strides, dilations, paddings;

  explicit Patches(const Site& op)
      : taps(op.ints("kernel_sizes")),
        strides(op.ints("strides")),
        dilations(op.ints("dilations")),
        paddings(op.ints("paddings")) {
    require(taps.size() == 2 && strides.size() == 2 && dilations.size() == 2 && paddings.size() == 4,
            "a window needs two sizes, strides and dilations, and four paddings");
    for (const int i : {0, 1}) Stepping{strides[i], dilations[i], paddings[i], paddings[i + 2]}.check();
  }

  // Where each tap of each window lies in a flattened, padded map: [taps, windows].
  Value places(Value height, Value width) const {
    const auto along = [&](int i, Value size) {
      return transpose(window_places(size, taps[i], strides[i], dilations[i]), {1, 0});
    };
    const Value all = unsqueeze(along(0, height) * width, {1, 3}) + unsqueeze(along(1, width), {0, 2});
    return flatten(flatten(all, 2, 3), 0, 1);
  }

  // A `sign` of -1 takes the padding off again.
  Value padded(Value x, int64_t sign) const {
    return pad_axis(pad_axis(x, 2, sign * paddings[0], sign * paddings[2]), 3, sign * paddings[1],
                    sign * paddings[3]);
  }
};

void translate_unfold(Site& op) {
  const Patches patches(op);
  require_rank(op.input("x").type(), 4, "the map");
  const Value x = patches.padded(op.input("x"), 1);
  op.set(flatten(gather(flatten(x, 2, 3), patches.places(size_along(x, 2), size_along(x, 3)), 2), 1, 2));
}

void translate_fold(Site& op) {
  const Patches patches(op);
  const Value x = op.input("x"), sizes = op.ints_value("output_sizes");
  require_rank(x.type(), 3, "the input");
  const auto side = [&](int i) {
    return slice(sizes, 0, i, i + 1) + op.graph().ints({patches.paddings[i] + patches.paddings[i + 2]});
  };
  const Value height = side(0), width = side(1), places = patches.places(height, width);
  const Value taps = size_along(places, 0), channels = size_along(x, 1) / taps;
  const Value zeros = expand(scalar_like(x, 0), concat({size_along(x, 0), channels, height * width}, 0));
  const Value sums = scatter(zeros, places, unflatten(x, 1, {channels, taps}), 2, ScatterND::add);
  op.set(patches.padded(unflatten(sums, 2, {height, width}), -1));
}

void set_largest_and_places(Site& op, const Values& results) {
  op.set(0, channels_first(results[0]));
  op.set(1, channels_first(cast(results[1], DType::i32)));
}

void translate_max_pool_with_index(Site& op) {
  const int axes = op.type() == "max_pool2d_with_index" ? 2 : 3;
  const bool global = op.flag("global_pooling");
  const Pool pool{Pool::max, global ? Ints(axes, 1) : op.ints("kernel_size"), read_window(op, axes),
                  op.flag("ceil_mode")};
  const bool adaptive = op.flag("adaptive") || global;
  const Value x = channels_last(op.input("x"));
  if (!op.is_used(1)) {
    if (adaptive && pool.taps == Ints(axes, 1)) {
      return op.set(channels_first(reduce(Reduce::max, x, spatial_axes(axes), true)));
    }
    return op.set(
        channels_first(adaptive ? apply_op(AdaptivePool{true, pool.taps}, {x}) : apply_op(pool, {x})));
  }
  set_largest_and_places(op, apply_all(MaxPoolPlaces{pool, adaptive}, {x}));
}

// The output's sizes are always given, so the window does not matter.
void translate_unpool(Site& op) {
  op.choice("data_format", {"NCHW", "NCDHW"});
  const Value x = op.input("x");
  const Value sizes = concat({size_along(x, 0), size_along(x, 1), op.ints_value("output_size")}, 0);
  const Value zeros = flatten(expand(scalar_like(x, 0), sizes), 2, -1);
  op.set(reshape(
      put_along(zeros, flatten(op.input("indices"), 2, -1), flatten(x, 2, -1), 2, ScatterND::assign), sizes));
}

// (sum x^p)^(1/p) over each window. With the padding written out, every window is whole.
void translate_lp_pool(Site& op) {
  const Layout layout(op);
  Pool pool{Pool::average, op.ints("kernel_size"), read_window(op, 2)};
  require(pool.taps.size() == 2, "a window needs two sizes, not {}", pool.taps);
  const double p = op.number("norm_type");
  Value x = binary(Binary::power, layout.enter(op.input("x")), p);
  Values amounts{op.graph().ints({0, 0})};
  for (const int i : {0, 1}) {
    const Stepping given = std::exchange(pool.window[i], {pool.window[i].stride});
    const auto stride = static_cast<double>(given.stride), taps = static_cast<double>(pool.taps[i]);
    const Value last = size_along(x, i + 1) - 1;
    const Value total =
        unary(Unary::relu, scalar_like(last, taps - 1) - binary(Binary::remainder, last, stride));
    const Value extra = op.graph().ints({0, op.flag("ceil_mode") ? given.stride - 1 : 0});
    amounts.push_back(extra + (given.same ? concat({total / 2, total - total / 2}, 0)
                                          : op.graph().ints({given.before, given.after})));
  }
  x = apply_op(pool, {apply_op(Pad{}, {x, concat(amounts, 0)})});
  op.set(layout.leave(binary(Binary::power, x * static_cast<double>(pool.taps[0] * pool.taps[1]), 1 / p)));
}

// For each displacement, the mean product of a patch of one map and the displaced patch of the other.
void translate_correlation(Site& op) {
  const int64_t pad = op.integer("pad_size"), side = op.integer("kernel_size"),
                reach = op.integer("max_displacement");
  const int64_t stride = op.integer("stride1"), step = op.integer("stride2");
  require(pad >= 0 && side > 0 && side % 2 == 1 && reach >= 0 && step > 0 &&
              std::max({pad, side, reach}) <= 1 << 20,
          "the padding, the patch or the displacement is out of range");
  require<UnsupportedError>(reach / step <= 32, "there are more than 65 displacements along an axis");
  require<UnsupportedError>(op.integer("corr_type_multiply", 1) == 1, "only products are supported");
  // The first patch is centred `reach` cells into the padded map, and the last one ends a patch's radius
  // early.
  const auto shifted = [&](Value x, int64_t down, int64_t right) {
    const int64_t radius = side / 2, margin = pad - reach;
    const Ints amounts{0,
                       0,
                       margin + radius - down,
                       margin - radius + down,
                       margin + radius - right,
                       margin - radius + right};
    return apply_op(Pad{}, {x, op.graph().ints(amounts)});
  };
  const Value first = shifted(channels_last(op.input("x")), 0, 0), second = channels_last(op.input("y"));
  Values products;
  for (int64_t down = -reach / step; down <= reach / step; ++down) {
    for (int64_t right = -reach / step; right <= reach / step; ++right) {
      products.push_back(
          reduce(Reduce::mean, first * shifted(second, down * step, right * step), {-1}, true));
    }
  }
  op.set(channels_first(
      apply_op(Pool{Pool::average, {side, side}, {{stride}, {stride}}}, {concat(products, -1)})));
}

void translate_fractional_max_pool(Site& op) {
  const auto phase = static_cast<float>(op.number("random_u", 0));
  require<UnsupportedError>(phase != 0, "windows that are drawn anew in each run (give random_u)");
  const Ints sizes = op.ints("output_size");
  const FractionalMaxPool pool{sizes, op.ints("kernel_size", Ints(sizes.size(), 0)), phase};
  set_largest_and_places(op, apply_all(pool, {channels_last(op.input("x"))}));
}

}  // namespace

Rules sampling_rules() {
  return {
      {"grid_sampler", "grid_sample", "x=X grid=Grid -> Output", translate_grid_sample},
      {"affine_grid", "affine_grid", "theta=Theta sizes=OutputShape|output_shape -> Output",
       translate_affine_grid},
      {"unfold", "unfold", "x=X -> Y", translate_unfold},
      {"fold", "fold", "x=X -> Y", translate_fold},
      {"max_pool2d_with_index max_pool3d_with_index", "max_pool2d_with_index max_pool3d_with_index",
       "x=X ; kernel_size=ksize -> Out Mask", translate_max_pool_with_index},
      {"unpool unpool3d", "unpool unpool3d",
       "x=X indices=Indices output_size ; ksize strides padding paddings unpooling_type", translate_unpool},
      {"", "lp_pool2d", "x kernel_size ; exclusive pooling_type", translate_lp_pool},
      {"correlation", "correlation", "x=Input1 y=Input2 -> Output", translate_correlation},
      {"", "fractional_max_pool2d fractional_max_pool3d", "x ; return_mask", translate_fractional_max_pool},
  };
}

}  // namespace sampan::formats
