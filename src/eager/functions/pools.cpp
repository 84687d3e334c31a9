// Max and average pools, with a window or adaptive.
#include "eager/functions/maps.h"
#include "eager/functions/tables.h"
#include "ops/math/elementwise.h"
#include "ops/math/reduce.h"
#include "ops/nn/pool.h"
#include "ops/tensor/views.h"

namespace sampan::eager {
namespace {

constexpr int no_format = -1;

/// `format` is the place of `data_format` among the arguments.
Layout layout_of(const Arguments& a, int axes, int format) {
  require_rank(a(0).type(), axes + 2, "'x'");
  return {format == no_format ? Argument{.word = "NC"} : a[format], a(0)};
}

/// Every pool with a window starts with x, kernel_size, stride and padding.
Pool pool_of(const Arguments& a, const Layout& layout, Pool::Kind kind, bool ceil) {
  const size_t axes = a(0).rank() - 2;
  const Ints taps = a[1].each_of(axes, "kernel_size");
  const Window window = window_of(layout, a[2] ? a[2].each_of(axes, "stride") : taps, a[3], {});
  require(!ceil || a[3].word.empty() || window[0].same, "'ceil_mode' must be False with VALID padding");
  return {kind, taps, window, ceil};
}

Values pooled(const Layout& layout, const Op& op, Value x) {
  Values out = apply_all(op, {layout.enter(x)});
  if (out.size() > 1) out[1] = cast(out[1], DType::i32);  // The mask, in Paddle's dtype.
  for (Value& each : out) each = layout.leave(each);
  return out;
}

template <int axes>
Values max_pool(const Arguments& a) {
  const Layout layout = layout_of(a, axes, axes == 1 ? no_format : 6);
  const Pool pool = pool_of(a, layout, Pool::max, a[5].flag());
  return pooled(layout, a[4].flag() ? Op(MaxPoolPlaces{pool}) : Op(pool), a(0));
}

/// Paddle's 1-d form has `exclusive` before `ceil_mode`, and the others after.
template <int axes>
Values average_pool(const Arguments& a) {
  const Layout layout = layout_of(a, axes, axes == 1 ? no_format : 7);
  const bool exclusive = a[axes == 1 ? 4 : 5].flag(), ceil = a[axes == 1 ? 5 : 4].flag();
  const Pool pool = pool_of(a, layout, exclusive ? Pool::average : Pool::average_padded, ceil);
  const Value y = pooled(layout, pool, a(0))[0];
  if (axes == 1 || !a[6]) return {y};
  require(a[6].number > 0, "'divisor_override' must be positive, not {}", a[6].number);
  double cells = 1;
  for (const int64_t taps : pool.taps) cells *= static_cast<double>(taps);
  return {y * (cells / a[6].number)};
}

template <int axes>
Values adaptive_average(const Arguments& a) {
  const Layout layout = layout_of(a, axes, axes == 1 ? no_format : 2);
  const Ints sizes = a[1].each_of(axes, "output_size");
  if (sizes != Ints(axes, 1) || !is_float(a(0).dtype()))
    return pooled(layout, AdaptivePool{false, sizes}, a(0));
  Ints spatial;
  for (int axis = 1; axis <= axes; ++axis) spatial.push_back(axis);
  return pooled(layout, Reduce{Reduce::mean, spatial, true}, a(0));
}

template <int axes>
Values adaptive_max(const Arguments& a) {
  const Ints sizes = a[1].each_of(axes, "output_size");
  return pooled(layout_of(a, axes, no_format),
                a[2].flag() ? Op(MaxPoolPlaces{{Pool::max, sizes, {}}, true}) : Op(AdaptivePool{true, sizes}),
                a(0));
}

constexpr const char* of_max =
    "The largest cell of each window, and with `return_mask` its place among the image's pixels.";
constexpr const char* of_average = "The mean of each window. With `exclusive`, the padding is not counted.";
constexpr const char* of_adaptive_max =
    "Max pooling to a given size, and with `return_mask` each largest cell's place.";
constexpr const char* of_adaptive_average = "Average pooling to a given size.";

constexpr Function table[] = {
    {"max_pool1d(x: Tensor, kernel_size: Ints, stride: Ints = None, padding: Padding = 0, "
     "return_mask: bool = False, ceil_mode: bool = False) -> Any",
     of_max, max_pool<1>},
    {"max_pool2d(x: Tensor, kernel_size: Ints, stride: Ints = None, padding: Padding = 0, "
     "return_mask: bool = False, ceil_mode: bool = False, data_format: str = 'NCHW') -> Any",
     of_max, max_pool<2>},
    {"max_pool3d(x: Tensor, kernel_size: Ints, stride: Ints = None, padding: Padding = 0, "
     "return_mask: bool = False, ceil_mode: bool = False, data_format: str = 'NCDHW') -> Any",
     of_max, max_pool<3>},
    {"avg_pool1d(x: Tensor, kernel_size: Ints, stride: Ints = None, padding: Padding = 0, "
     "exclusive: bool = True, ceil_mode: bool = False) -> Tensor",
     of_average, average_pool<1>},
    {"avg_pool2d(x: Tensor, kernel_size: Ints, stride: Ints = None, padding: Padding = 0, "
     "ceil_mode: bool = False, exclusive: bool = True, divisor_override: float = None, "
     "data_format: str = 'NCHW') -> Tensor",
     of_average, average_pool<2>},
    {"avg_pool3d(x: Tensor, kernel_size: Ints, stride: Ints = None, padding: Padding = 0, "
     "ceil_mode: bool = False, exclusive: bool = True, divisor_override: float = None, "
     "data_format: str = 'NCDHW') -> Tensor",
     of_average, average_pool<3>},
    {"adaptive_avg_pool1d(x: Tensor, output_size: Ints) -> Tensor", of_adaptive_average, adaptive_average<1>},
    {"adaptive_avg_pool2d(x: Tensor, output_size: Ints, data_format: str = 'NCHW') -> Tensor",
     of_adaptive_average, adaptive_average<2>},
    {"adaptive_avg_pool3d(x: Tensor, output_size: Ints, data_format: str = 'NCDHW') -> Tensor",
     of_adaptive_average, adaptive_average<3>},
    {"adaptive_max_pool1d(x: Tensor, output_size: Ints, return_mask: bool = False) -> Any", of_adaptive_max,
     adaptive_max<1>},
    {"adaptive_max_pool2d(x: Tensor, output_size: Ints, return_mask: bool = False) -> Any", of_adaptive_max,
     adaptive_max<2>},
    {"adaptive_max_pool3d(x: Tensor, output_size: Ints, return_mask: bool = False) -> Any", of_adaptive_max,
     adaptive_max<3>},
};

}  // namespace

Functions pool_functions() { return table; }

}  // namespace sampan::eager
