// Resampling, padding and normalizing maps.
#include <algorithm>

#include "eager/functions/maps.h"
#include "eager/functions/tables.h"
#include "ops/nn/grid_sample.h"
#include "ops/nn/group_norm.h"
#include "ops/nn/pool.h"
#include "ops/nn/resize.h"
#include "ops/nn/response_norm.h"
#include "ops/nn/shuffle.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/pad.h"
#include "ops/tensor/views.h"

namespace sampan::eager {
namespace {

Layout layout_or_first(const Argument& format, Value x) {
  return {format ? format : Argument{.word = "NC"}, x};
}

Values interpolate(const Arguments& a) {
  enum { nearest, linear, bilinear, trilinear, bicubic, area };
  const int mode = a[3].choice("mode", {"nearest", "linear", "bilinear", "trilinear", "bicubic", "area"});
  const Layout layout = layout_or_first(a[6], a(0));
  const Value x = layout.enter(a(0));
  const int axes = x.rank() - 2;
  require(axes >= 1 && axes <= 3 && (mode == nearest || mode == area || axes == (mode == bicubic ? 2 : mode)),
          "the mode '{}' does not suit {}", a[3].word, a(0).type());
  require(a[1].given != a[2].given, "just one of 'size' and 'scale_factor' must be given");
  require(!a[8].flag() || mode == bilinear || mode == bicubic, "'antialias' is for bilinear and bicubic");
  require(!a[4].flag() || mode != nearest, "'align_corners' has no meaning in the mode 'nearest'");
  require(a[5].integer == 0 || a[5].integer == 1, "'align_mode' must be 0 or 1, not {}", a[5].integer);
  const auto for_each_axis = [&](Value list) {
    require(list.shape()[0] == 1 || may_equal(list.shape()[0], axes),
            "there are {} sizes or scales for {} axes", list.shape()[0], axes);
    return list.shape()[0] == axes ? list : expand(list, a.builder().ints({axes}));
  };
  Value sizes = a[1] ? for_each_axis(a(1)) : Value{}, scales;
  if (a[2]) {
    const std::vector<double>& factors = a[2].floats;
    require(!factors.empty() && std::all_of(factors.begin(), factors.end(), [](double f) { return f > 0; }),
            "'scale_factor' must be positive numbers");
    scales = for_each_axis(a.builder().constant(Tensor::copy_of({std::ssize(factors)}, factors.data())));
  }
  if (scales && (a[7].flag() || mode == area)) {
    sizes = cast(cast(slice(shape_of(x), 0, 1, -1), DType::f64) * scales, DType::i64);
    scales = {};
  }
  if (mode == area) return {layout.leave(apply_op(AdaptivePool{false, sizes.type().ints()}, {x}))};
  Resize resize;
  if (mode != nearest) {
    const bool centred = mode == bicubic || a[5].integer == 0;
    resize = {mode == bicubic ? Resize::cubic : Resize::linear,
              a[4].flag() ? Resize::corners
              : centred   ? Resize::half_pixel
                          : Resize::origin,
              axes != 2};
  }
  return {layout.leave(apply_op(a[8].flag() ? Op(SmoothResize{resize}) : Op(resize), {x, sizes, scales}))};
}

Values pad(const Arguments& a) {
  const Pad op{static_cast<Pad::Mode>(a[2].choice("mode", {"constant", "reflect", "replicate", "circular"})),
               a[3].number};
  const Ints& given = a[1].ints;
  const size_t rank = a(0).rank(), pairs = given.size() / 2;
  const bool is_spatial = pairs + 2 == rank;
  require(given.size() % 2 == 0 && (is_spatial || (op.mode == Pad::constant && pairs <= rank)),
          "'pad' cannot be {} for {} in the mode '{}'", given, a(0).type(), a[2].word);
  if (pairs == rank && a[5].flag()) return {apply_op(op, {a(0), a.builder().ints(given)})};
  // The pairs run from the last axis, or from the last spatial one.
  const size_t last = rank - (is_spatial && layout_or_first(a[4], a(0)).is_channels_last() ? 2 : 1);
  Ints amounts(2 * rank);
  for (size_t i = 0; i < given.size(); ++i) amounts[2 * (last - i / 2) + i % 2] = given[i];
  return {apply_op(op, {a(0), a.builder().ints(amounts)})};
}

Values grid_sample(const Arguments& a) {
  const GridSample op{
      static_cast<GridSample::Mode>(a[2].choice("mode", {"bilinear", "nearest"})),
      static_cast<GridSample::Outside>(a[3].choice("padding_mode", {"zeros", "border", "reflection"})),
      a[4].flag()};
  return {channels_first(apply_op(op, {channels_last(a(0)), a(1)}))};
}

template <Value (*shuffle)(Value, int64_t)>
Values shuffled(const Arguments& a) {
  const Layout layout(a[2], a(0));
  return {layout.leave(shuffle(layout.enter(a(0)), a[1].integer))};
}

Values group_norm(const Arguments& a) {
  require(a[1].integer > 0, "'num_groups' must be positive, not {}", a[1].integer);
  const Layout layout(a[5], a(0));
  return {layout.leave(apply_op(GroupNorm{a[1].integer, a[2].number}, {layout.enter(a(0)), a(3), a(4)}))};
}

Values instance_norm(const Arguments& a) {
  require<UnsupportedError>(a[5].flag(), "'use_input_stats' must be True: running statistics are not used");
  const Layout layout(a[8], a(0));
  return {layout.leave(apply_op(GroupNorm{0, a[7].number}, {layout.enter(a(0)), a(3), a(4)}))};
}

Values local_response_norm(const Arguments& a) {
  const Layout layout(a[5], a(0));
  const ResponseNorm norm{a[1].integer, true, a[2].number / std::max(a[1].number, 1.0), a[3].number,
                          a[4].number};
  return {layout.leave(response_norm(layout.enter(a(0)), norm))};
}

constexpr Function table[] = {
    {"interpolate(x: Tensor, size: Sizes = None, scale_factor: Floats = None, mode: str = 'nearest', "
     "align_corners: bool = False, align_mode: int = 0, data_format: str = None, "
     "recompute_scale_factor: bool = None, antialias: bool = False) -> Tensor",
     "Resizes a map. The mode is nearest, linear, bilinear, trilinear, bicubic or area.", interpolate},
    {"pad(x: Tensor, pad: Ints, mode: str = 'constant', value: float = 0.0, data_format: str = None, "
     "pad_from_left_axis: bool = True) -> Tensor",
     "Adds a before and an after to every axis from the first, or to fewer axes from the last spatial one.",
     pad},
    {"grid_sample(x: Tensor, grid: Tensor, mode: str = 'bilinear', padding_mode: str = 'zeros', "
     "align_corners: bool = True) -> Tensor",
     "Reads a channels-first map at points whose coordinates run from -1 to 1, the last axis first.",
     grid_sample},
    {"pixel_shuffle(x: Tensor, upscale_factor: int, data_format: str = 'NCHW') -> Tensor",
     "Turns channels into squares of pixels.", shuffled<pixel_shuffle>},
    {"pixel_unshuffle(x: Tensor, downscale_factor: int, data_format: str = 'NCHW') -> Tensor",
     "Turns squares of pixels into channels.", shuffled<pixel_unshuffle>},
    {"channel_shuffle(x: Tensor, groups: int, data_format: str = 'NCHW') -> Tensor",
     "Takes one channel from each group in turn.", shuffled<channel_shuffle>},
    {"group_norm(x: Tensor, num_groups: int, epsilon: float = 1e-05, weight: Tensor = None, "
     "bias: Tensor = None, data_format: str = 'NCHW') -> Tensor",
     "Normalizes each group of channels of each image.", group_norm},
    {"instance_norm(x: Tensor, running_mean: Tensor = None, running_var: Tensor = None, "
     "weight: Tensor = None, bias: Tensor = None, use_input_stats: bool = True, momentum: float = 0.9, "
     "eps: float = 1e-05, data_format: str = 'NCHW') -> Tensor",
     "Normalizes each channel of each image. As in Paddle, the running statistics are not used.",
     instance_norm},
    {"local_response_norm(x: Tensor, size: int, alpha: float = 0.0001, beta: float = 0.75, k: float = 1.0, "
     "data_format: str = 'NCHW') -> Tensor",
     "x / (k + alpha * the mean square of `size` neighbouring channels) ** beta.", local_response_norm},
};

}  // namespace

Functions image_functions() { return table; }

}  // namespace sampan::eager
