#include "ops/nn/pool.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "ops/fused/cores.h"
#include "ops/gradients/backward.h"
#include "ops/infer.h"
#include "ops/runs.h"
#include "ops/widen.h"

namespace sampan {
namespace {

// The cells of the map that one window reads along an axis, and its share of an average's divisor.
struct Cells {
  int64_t first = 0, count = 1, step = 1, divisor = 1;
};

// For each output cell of three spatial axes; missing axes come first and have one cell.
using Coverage = std::array<std::vector<Cells>, 3>;

Cells window_cells(const Pool& op, const Stepping& stepping, int64_t taps, int64_t size, int64_t index) {
  const int64_t start = index * stepping.stride - stepping.before, step = stepping.dilation;
  // How many taps lie before `limit`. It is negative for a window that starts more than a step beyond it.
  const auto taps_before = [&](int64_t limit) {
    return limit > start ? std::min(taps, ceil_div(limit - start, step)) : (limit - start) / step;
  };
  const int64_t skipped = start < 0 ? ceil_div(-start, step) : 0, inside = taps_before(size) - skipped;
  return {start + skipped * step, std::max<int64_t>(inside, 0), step,
          op.kind == Pool::average ? inside : taps_before(size + stepping.before)};
}

Cells adaptive_cells(int64_t size, int64_t outputs, int64_t index) {
  const int64_t first = index * size / outputs, count = ceil_div((index + 1) * size, outputs) - first;
  return {first, count, 1, count};
}

Cells fractional_cells(float phase, int64_t size, int64_t outputs, int64_t taps, int64_t index) {
  const auto real = [](int64_t n) { return static_cast<float>(n); };
  const float step = real(size - taps) / real(std::max<int64_t>(outputs - (taps > 0), 1));
  if (taps == 0) {  // The phase is narrowed, so that no window is more than one cell longer than another.
    const int64_t shortest = size / outputs;
    phase *= std::min(real(shortest + 2) / step - 1, real(size + 1 - shortest) / step - real(outputs - 1));
  }
  const auto start = [&](int64_t i) {
    return std::clamp<int64_t>(
        convert<int64_t>(std::trunc((real(i) + phase) * step) - std::trunc(phase * step)), 0, size);
  };
  return {start(index), (taps > 0 ? std::min(start(index) + taps, size) : start(index + 1)) - start(index)};
}

Coverage coverage_of(const Shape& out, FunctionRef<Cells(int axis, int64_t index)> cells) {
  const int axes = out.rank() - 2;
  Coverage coverage;
  for (int slot = 0; slot < 3; ++slot) {
    const int axis = slot - (3 - axes);
    if (axis < 0) coverage[slot].emplace_back();
    for (int64_t i = 0; axis >= 0 && i < out[axis + 1]; ++i) coverage[slot].push_back(cells(axis, i));
  }
  return coverage;
}

Coverage coverage_of(const Pool& op, const Shape& in, const Shape& out) {
  return coverage_of(out, [&](int axis, int64_t index) {
    const int64_t size = in[axis + 1], taps = op.taps[axis];
    return window_cells(op, op.window[axis].resolved(size, taps), taps, size, index);
  });
}

Coverage adaptive_coverage(const Shape& in, const Shape& out) {
  return coverage_of(
      out, [&](int axis, int64_t index) { return adaptive_cells(in[axis + 1], out[axis + 1], index); });
}

// The sizes of a map as [depth, height, width, channels].
struct Extent {
  int64_t depth, height, width, channels;

  explicit Extent(const Shape& map)
      : depth(map.rank() > 4 ? map[1] : 1),
        height(map.rank() > 3 ? map[map.rank() - 3] : 1),
        width(map[map.rank() - 2]),
        channels(map.back()) {}
};

// Calls `visit` with the place in its image of each pixel of a window.
template <class F>
void for_each_pixel(const Extent& in, const Cells& d, const Cells& h, const Cells& w, F visit) {
  for (int64_t i = 0; i < d.count; ++i) {
    for (int64_t j = 0; j < h.count; ++j) {
      const int64_t row = ((d.first + i * d.step) * in.height + h.first + j * h.step) * in.width + w.first;
      for (int64_t k = 0; k < w.count; ++k) visit(row + k * w.step);
    }
  }
}

template <class T>
void pool_pixel(bool largest, const T* image, const Extent& in, const Cells& d, const Cells& h,
                const Cells& w, T* __restrict out, int64_t* places) {
  const int64_t channels = in.channels;
  std::fill_n(out, channels, largest ? T{-std::numeric_limits<float>::max()} : T{0});
  if (places) std::fill_n(places, channels, -1);
  for_each_pixel(in, d, h, w, [&](int64_t place) {
    const T* pixel = image + place * channels;
    for (int64_t c = 0; places && c < channels; ++c) places[c] = pixel[c] > out[c] ? place : places[c];
    if (largest) {
      for (int64_t c = 0; c < channels; ++c) out[c] = pixel[c] > out[c] ? pixel[c] : out[c];
    } else {
      for (int64_t c = 0; c < channels; ++c) out[c] += pixel[c];
    }
  });
  if (largest) return;
  const T divisor = static_cast<T>(d.divisor) * static_cast<T>(h.divisor) * static_cast<T>(w.divisor);
  for (int64_t c = 0; c < channels; ++c) out[c] /= divisor;
}

// A second output, if there is one, gets the places of the largest cells.
void pool(const Call& call, bool largest, const Coverage& coverage) {
  const Context& context = call.context();
  const Tensor x = widened(context, call.input(0)), y = workpiece(context, call.output(), x.dtype());
  const Extent in(x.shape()), out(y.shape());
  int64_t* places = call.output_count() > 1 ? call.output(1).data<int64_t>() : nullptr;
  const int64_t rows = y.shape()[0] * out.depth * out.height, image = x.shape().count(1, x.rank());
  const int64_t window = coverage[0][0].count * coverage[1][0].count * coverage[2][0].count;
  const int64_t cost = out.width * out.channels * std::min<int64_t>(window + 1, 1 << 16);
  context.parallel_ranges(rows, cost, [&](int64_t begin, int64_t end) {
    visit_float(x.dtype(), [&]<class T>(T) {
      for (int64_t row = begin; row < end; ++row) {
        const T* pixels = x.data<T>() + row / (out.depth * out.height) * image;
        const Cells &d = coverage[0][row / out.height % out.depth], &h = coverage[1][row % out.height];
        for (int64_t i = 0; i < out.width; ++i) {
          const int64_t at = (row * out.width + i) * out.channels;
          pool_pixel(largest, pixels, in, d, h, coverage[2][i], y.data<T>() + at,
                     places ? places + at : nullptr);
        }
      }
    });
  });
  convert_elements(context, y, call.output());
}

// Adds what is left of a window's gradient to one of its pixels. The first largest cell takes it all.
template <class T>
void claim(const T* __restrict x, const T* __restrict y, T* __restrict left, int64_t count,
           T* __restrict out) {
  for (int64_t c = 0; c < count; ++c) {
    const T all = left[c], taken = x[c] == y[c] ? all : 0, rest = x[c] == y[c] ? 0 : all;
    out[c] += taken;
    left[c] = rest;
  }
}

// (gradient) for an average, or (gradient, x, y) for a maximum. Windows overlap, so threads share out images
// and blocks of channels.
struct Spread {
  static constexpr const char* name = "spread";
  static constexpr int64_t block = 16;
  Coverage coverage;
  Shape map;

  Types infer(Inputs in) const { return {{in[0].dtype, map}}; }

  void run(const Call& call) const {
    const Context& context = call.context();
    const Tensor g = widened(context, call.input(0)), out = workpiece(context, call.output(), g.dtype());
    const Tensor x = call.has(1) ? widened(context, call.input(1)) : Tensor();
    const Tensor y = call.has(1) ? widened(context, call.input(2)) : Tensor();
    const int64_t blocks = ceil_div(map.back(), block);
    fill(out, 0);
    context.parallel_ranges(
        map[0] * blocks, 2 * block * map.count(1, map.rank() - 1), [&](int64_t begin, int64_t end) {
          for (int64_t n = begin / blocks; n * blocks < end; ++n) {
            const int64_t first = std::max<int64_t>(begin - n * blocks, 0) * block;
            const int64_t count = std::min((end - n * blocks) * block, map.back()) - first;
            visit_float(g.dtype(), [&]<class T>(T) { spread<T>(g, x, y, out, n, first, count); });
          }
        });
    convert_elements(context, out, call.output());
  }

  // For `count` channels of image `n`.
  template <class T>
  void spread(const Tensor& g, const Tensor& x, const Tensor& y, const Tensor& out, int64_t n, int64_t first,
              int64_t count) const {
    const Extent in(map);
    const int64_t image = n * map.count(1, map.rank()) + first;
    const T *gradients = g.data<T>(), *pixels = x.defined() ? x.data<T>() + image : nullptr;
    const T* largest = pixels ? y.data<T>() : nullptr;
    T* const sums = out.data<T>() + image;
    std::vector<T> room(count);
    T* const share = room.data();
    int64_t at = n * g.shape().count(1, g.rank()) + first;
    const auto window = [&](const Cells& d, const Cells& h, const Cells& w) {
      const T factor =
          pixels ? 1
                 : 1 / (static_cast<T>(d.divisor) * static_cast<T>(h.divisor) * static_cast<T>(w.divisor));
      for (int64_t c = 0; c < count; ++c) share[c] = gradients[at + c] * factor;
      for_each_pixel(in, d, h, w, [&](int64_t place) {
        T* __restrict to = sums + place * in.channels;
        if (pixels) return claim(pixels + place * in.channels, largest + at, share, count, to);
        for (int64_t c = 0; c < count; ++c) to[c] += share[c];
      });
      at += in.channels;
    };
    for (const Cells& d : coverage[0]) {
      for (const Cells& h : coverage[1]) {
        for (const Cells& w : coverage[2]) window(d, h, w);
      }
    }
  }
};

constexpr Kept map_and_result{.inputs = 1, .outputs = 1};

Values pool_gradient(const Backward& b, bool largest, const Op& spread) {
  return {apply_op(spread, largest ? Values{b.gradient(), b.in[0], b.out[0]} : Values{b.gradient()})};
}

void require_map(const Type& x, size_t axes) {
  require_float(x, "the map");
  require(axes >= 1 && axes <= 3 && x.rank() == static_cast<int>(axes) + 2,
          "{} cannot be pooled along {} axes", x, axes);
}

Types with_places(Types types) {
  types.push_back({DType::i64, types[0].shape});
  return types;
}

}  // namespace

Types Pool::infer(Inputs in) const {
  require_map(in[0], taps.size());
  require(window.size() == taps.size(), "a window of {} has {} strides", taps, window.size());
  Shape shape = in[0].shape;
  for (int axis = 0; axis < std::ssize(taps); ++axis) {
    require_taps(taps[axis]);
    window[axis].check();
    shape[axis + 1] = window[axis].outputs(shape[axis + 1], taps[axis], ceil);
  }
  return {{in[0].dtype, shape}};
}

void Pool::run(const Call& call) const {
  const Tensor &x = call.input(0), &y = call.output();
  if (x.dtype() == DType::f32 && x.rank() == 4 && x.count() > 0 && call.output_count() == 1 &&
      window[0].dilation == 1 && window[1].dilation == 1)
    return fused::run_core(fused::pooling(*this), x, y, call.context());
  pool(call, kind == max, coverage_of(*this, x.shape(), y.shape()));
}

Kept Pool::keeps(const Backward&) const { return kind == max ? map_and_result : Kept{}; }

Values Pool::gradient(const Backward& b) const {
  return pool_gradient(b, kind == max, PoolGradient{*this, b.in[0].shape()});
}

void PoolGradient::run(const Call& call) const {
  Spread{coverage_of(pool, map, call.input(0).shape()), map}.run(call);
}

Types AdaptivePool::infer(Inputs in) const {
  require_map(in[0], sizes.size());
  Shape shape = in[0].shape;
  for (int axis = 0; axis < std::ssize(sizes); ++axis) {
    require(sizes[axis] >= 0 && sizes[axis] <= max_window, "output sizes must lie between 0 and 2^20, not {}",
            sizes);
    shape[axis + 1] = sizes[axis];
  }
  return {{in[0].dtype, shape}};
}

void AdaptivePool::run(const Call& call) const {
  pool(call, largest, adaptive_coverage(call.input(0).shape(), call.output().shape()));
}

Kept AdaptivePool::keeps(const Backward&) const { return largest ? map_and_result : Kept{}; }

Values AdaptivePool::gradient(const Backward& b) const {
  return pool_gradient(b, largest,
                       Spread{adaptive_coverage(b.in[0].shape(), b.out[0].shape()), b.in[0].shape()});
}

Types MaxPoolPlaces::infer(Inputs in) const {
  require(adaptive || pool.kind == Pool::max, "an average has no places");
  return with_places(adaptive ? AdaptivePool{true, pool.taps}.infer(in) : pool.infer(in));
}

void MaxPoolPlaces::run(const Call& call) const {
  adaptive ? AdaptivePool{true, pool.taps}.run(call) : pool.run(call);
}

Types FractionalMaxPool::infer(Inputs in) const {
  require(taps.size() == sizes.size(), "the window {} and the output size {} differ in length", taps, sizes);
  require(phase > 0 && phase < 1, "the phase (random_u) must lie between 0 and 1, not {}", phase);
  for (const int64_t count : taps) {
    if (count != 0) require_taps(count);
  }
  return with_places(AdaptivePool{true, sizes}.infer(in));
}

void FractionalMaxPool::run(const Call& call) const {
  pool(call, true, coverage_of(call.output().shape(), [&](int axis, int64_t index) {
         return fractional_cells(phase, call.input(0).shape()[axis + 1], sizes[axis], taps[axis], index);
       }));
}

}  // namespace sampan
