#include "ops/nn/grid_sample.h"

#include <algorithm>
#include <cmath>

#include "ops/gradients/backward.h"
#include "ops/infer.h"
#include "ops/runs.h"
#include "ops/widen.h"

namespace sampan {
namespace {

// A coordinate in cells, with 0 at the centre of the first.
template <class T>
T position_of(const GridSample& op, T coordinate, int64_t size) {
  const T last = static_cast<T>(size - 1), half = 0.5;
  const T span = op.align_corners ? last : last + 1, edge = op.align_corners ? 0 : half;
  T position = (coordinate + 1) * (span * half) - edge;
  if (op.outside == GridSample::zeros) return position;
  if (op.outside == GridSample::reflection) {
    const T phase = span > 0 ? std::fmod(std::abs(position + edge), 2 * span) : 0;
    position = std::min(phase, 2 * span - phase) - edge;
  }
  return std::clamp<T>(position, 0, last);
}

// The pixels inside the map that one point reads.
template <class T>
struct Corners {
  int64_t pixels[8];
  T weights[8];
  int count = 1;

  Corners(const GridSample& op, const T* point, const Shape& map) {
    pixels[0] = 0;
    weights[0] = 1;
    const int axes = map.rank() - 2;
    for (int axis = 1; axis <= axes && count > 0; ++axis) {
      T position = position_of(op, point[axes - axis], map[axis]);
      if (op.mode == GridSample::nearest_even) position = std::nearbyint(position);
      if (op.mode == GridSample::nearest_away) position = std::round(position);
      add_axis(position, map[axis]);
    }
  }

  void add_axis(T position, int64_t size) {
    if (!(position > -1 && position < static_cast<T>(size))) {  // also for NaN
      count = 0;
      return;
    }
    const int64_t low = static_cast<int64_t>(position) - (position < 0);
    const T weight = position - static_cast<T>(low);
    const bool has_low = low >= 0 && low < size, has_high = low + 1 < size && weight > 0;
    const int high_at = has_low ? count : 0;
    for (int i = 0; i < count; ++i) {
      const int64_t pixel = pixels[i] * size + low;
      const T before = weights[i];
      pixels[i] = pixel;
      weights[i] = before * (1 - weight);
      if (!has_high) continue;
      pixels[high_at + i] = pixel + 1;
      weights[high_at + i] = before * weight;
    }
    count *= has_low + has_high;
  }
};

template <class T>
void sample_point(const Corners<T>& corners, const T* image, int64_t channels, T* __restrict out) {
  std::fill_n(out, channels, 0);
  for (int i = 0; i < corners.count; ++i) {
    const T *pixel = image + corners.pixels[i] * channels, weight = corners.weights[i];
    for (int64_t c = 0; c < channels; ++c) out[c] += pixel[c] * weight;
  }
}

// The common case in one pass: a point between four pixels of a 2-d map. Returns false for any other.
template <class T>
bool sample_between_four(const GridSample& op, const T* point, const T* image, const Shape& map,
                         T* __restrict out) {
  const int64_t height = map[1], width = map[2], channels = map[3];
  const T x = position_of(op, point[0], width), y = position_of(op, point[1], height);
  if (!(x >= 0 && y >= 0 && x < static_cast<T>(width - 1) && y < static_cast<T>(height - 1))) return false;
  const auto column = static_cast<int64_t>(x), row = static_cast<int64_t>(y);
  const T right = x - static_cast<T>(column), down = y - static_cast<T>(row), left = 1 - right, up = 1 - down;
  const T *above = image + (row * width + column) * channels, *below = above + width * channels;
  for (int64_t c = 0; c < channels; ++c) {
    out[c] = (above[c] * left + above[channels + c] * right) * up +
             (below[c] * left + below[channels + c] * right) * down;
  }
  return true;
}

// The derivative of `position_of`.
template <class T>
T slope_of(const GridSample& op, T coordinate, int64_t size) {
  const T span = static_cast<T>(op.align_corners ? size - 1 : size),
          position = position_of(op, coordinate, size);
  if (op.outside == GridSample::zeros) return span / 2;
  if (position <= 0 || position >= static_cast<T>(size - 1)) return 0;
  const T from_edge = (coordinate + 1) * (span / 2);
  const bool is_mirrored = (from_edge < 0) != (std::fmod(std::abs(from_edge), 2 * span) > span);
  return is_mirrored ? -span / 2 : span / 2;
}

// How the sum of `g` times the sample changes with each coordinate of a point, for linear sampling.
template <class T>
void point_gradient(const GridSample& op, const T* point, const T* image, const Shape& map, const T* g,
                    T* out) {
  const int axes = map.rank() - 2;
  const int64_t channels = map.back();
  T positions[3] = {};
  for (int i = 0; i < axes; ++i) {
    positions[i] = position_of(op, point[i], map[axes - i]);
    if (!(positions[i] >= -1 && positions[i] < static_cast<T>(map[axes - i]))) return;  // also for NaN
  }
  for (int corner = 0; corner < 1 << axes; ++corner) {
    T factors[3] = {1, 1, 1};
    int64_t pixel = 0;
    bool is_inside = true;
    for (int i = axes - 1; i >= 0; --i) {
      const int side = corner >> i & 1;
      const T low = std::floor(positions[i]),
              weight = side == 1 ? positions[i] - low : low + 1 - positions[i];
      const int64_t cell = static_cast<int64_t>(low) + side;
      is_inside &= cell >= 0 && cell < map[axes - i];
      pixel = pixel * map[axes - i] + cell;
      for (int j = 0; j < axes; ++j) factors[j] *= j == i ? static_cast<T>(2 * side - 1) : weight;
    }
    if (!is_inside) continue;
    T dot = 0;
    for (int64_t c = 0; c < channels; ++c) dot += image[pixel * channels + c] * g[c];
    for (int i = 0; i < axes; ++i) out[i] += dot * factors[i];
  }
  for (int i = 0; i < axes; ++i) out[i] *= slope_of(op, point[i], map[axes - i]);
}

// (gradient, grid) gives the map's gradient, and (gradient, grid, x) the grid's.
struct GridSampleGradient {
  static constexpr const char* name = "grid_sample_gradient";
  GridSample of;
  Shape map;

  Types infer(Inputs in) const {
    return {in.has(2) ? Type{in[1].dtype, in[1].shape} : Type{in[0].dtype, map}};
  }

  void run(const Call& call) const {
    const Context& context = call.context();
    const Tensor g = widened(context, call.input(0)), grid = converted(context, call.input(1), g.dtype());
    const Tensor x = call.has(2) ? widened(context, call.input(2)) : Tensor();
    const Tensor out = workpiece(context, call.output(), g.dtype());
    const int64_t channels = map.back(), axes = map.rank() - 2, image = map.count(1, map.rank());
    const int64_t points = grid.shape().count(1, grid.rank() - 1);
    fill(out, 0);
    context.parallel_ranges(map[0], points * (4 * channels + 32), [&](int64_t begin, int64_t end) {
      visit_float(g.dtype(), [&]<class T>(T) {
        for (int64_t i = begin * points; i < end * points; ++i) {
          const T *point = grid.data<T>() + i * axes, *from = g.data<T>() + i * channels;
          if (x.defined()) {
            point_gradient(of, point, x.data<T>() + i / points * image, map, from, out.data<T>() + i * axes);
            continue;
          }
          const Corners<T> corners(of, point, map);
          for (int k = 0; k < corners.count; ++k) {
            T* __restrict to = out.data<T>() + i / points * image + corners.pixels[k] * channels;
            for (int64_t c = 0; c < channels; ++c) to[c] += from[c] * corners.weights[k];
          }
        }
      });
    });
    convert_elements(context, out, call.output());
  }
};

}  // namespace

Types GridSample::infer(Inputs in) const {
  const Type &x = in[0], &grid = in[1];
  require_float(x, "the map");
  require_float(grid, "the grid");
  require((x.rank() == 4 || x.rank() == 5) && grid.rank() == x.rank() &&
              may_equal(grid.shape.back(), x.rank() - 2) && may_equal(grid.shape[0], x.shape[0]),
          "a grid of {} does not suit a channels-last map of {}", grid, x);
  Shape shape = grid.shape;
  shape[0] = std::max(shape[0], x.shape[0]);
  shape.back() = x.shape.back();
  return {{x.dtype, shape}};
}

void GridSample::run(const Call& call) const {
  const Context& context = call.context();
  if (call.input(0).count() == 0) return fill(call.output(), 0);
  const Tensor x = widened(context, call.input(0)), grid = converted(context, call.input(1), x.dtype());
  const Tensor y = workpiece(context, call.output(), x.dtype());
  const int64_t channels = x.shape().back(), axes = x.rank() - 2, image = x.shape().count(1, x.rank());
  const int64_t points = grid.shape().count(1, grid.rank() - 1);
  context.parallel_ranges(x.shape()[0] * points, 4 * channels + 32, [&](int64_t begin, int64_t end) {
    visit_float(x.dtype(), [&]<class T>(T) {
      const T *point = grid.data<T>() + begin * axes, *pixels = x.data<T>() + begin / points * image;
      T* out = y.data<T>() + begin * channels;
      for (int64_t i = begin, next_image = begin - begin % points + points; i < end;
           ++i, point += axes, out += channels) {
        if (i == next_image) {
          next_image += points;
          pixels += image;
        }
        if (axes == 2 && mode == linear && sample_between_four(*this, point, pixels, x.shape(), out))
          continue;
        sample_point(Corners<T>(*this, point, x.shape()), pixels, channels, out);
      }
    });
  });
  convert_elements(context, y, call.output());
}

Kept GridSample::keeps(const Backward& b) const {
  return {.inputs = b.wants(1) && mode == linear ? 0b11U : 0b10U};
}

Values GridSample::gradient(const Backward& b) const {
  const Value x = b.in[0], grid = b.in[1];
  const Op op = GridSampleGradient{*this, x.shape()};
  Values out(2);
  if (b.wants(0)) out[0] = apply_op(op, {b.gradient(), grid});
  if (b.wants(1))
    out[1] =
        mode == linear && x.shape().count() > 0 ? apply_op(op, {b.gradient(), grid, x}) : zeros_like(grid);
  return out;
}

}  // namespace sampan
