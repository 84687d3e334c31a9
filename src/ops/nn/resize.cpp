#include "ops/nn/resize.h"

#include <algorithm>
#include <cmath>

#include "ops/gradients/backward.h"
#include "ops/infer.h"
#include "ops/runs.h"
#include "ops/widen.h"

namespace sampan {
namespace {

// Positions are floats, which tell no more cells apart. It also bounds the tables of samples, which are made
// before the output is charged to the memory limit.
constexpr int64_t max_side = 1 << 24;

float position_of(Resize::Grid grid, float step, int64_t index) {
  if (grid == Resize::half_pixel) return static_cast<float>(step * (static_cast<double>(index) + 0.5) - 0.5);
  return step * static_cast<float>(index);
}

int32_t inside(double place, int64_t size) {
  return static_cast<int32_t>(std::clamp<int64_t>(convert<int64_t>(place), 0, size - 1));
}

// The cells that one output cell reads along an axis, and their weights.
struct Tap {
  int32_t place;
  float weight;
};
using Filter = std::vector<Tap>;

// Keys' cubic convolution kernel.
float cubic_weight(float distance, float a) {
  const float d = std::abs(distance);
  if (d <= 1) return ((a + 2) * d - (a + 3)) * d * d + 1;
  return d < 2 ? ((a * d - 5 * a) * d + 8 * a) * d - 4 * a : 0;
}

std::vector<Filter> cubic_filters(const Resize& op, int64_t in, int64_t out, double scale) {
  const float step = op.step(in, out, scale);
  std::vector<Filter> filters(out);
  for (int64_t i = 0; i < out; ++i) {
    const float position = position_of(op.grid, step, i), base = std::floor(position);
    for (const float k : {-1.f, 0.f, 1.f, 2.f}) {
      filters[i].push_back({inside(double{base} + k, in), cubic_weight(position - base - k, -0.75f)});
    }
  }
  return filters;
}

// Cells beyond the map are left out, and the weights of the rest add up to 1.
std::vector<Filter> smooth_filters(Resize op, int64_t in, int64_t out, double scale) {
  op.steps_for_one = true;
  const float step = op.step(in, out, scale);
  require(step * static_cast<float>(out) <= 4 * static_cast<float>(in),
          "a scale of {} does not suit a size of {}", scale, out);
  const float width = std::max(step, 1.f), reach = op.mode == Resize::cubic ? 2 * width : width;
  std::vector<Filter> filters(out);
  for (int64_t i = 0; i < out; ++i) {
    const float position = position_of(Resize::half_pixel, step, i);
    float total = 0;
    for (int32_t k = inside(position - reach, in), last = inside(position + reach, in); k <= last; ++k) {
      const float distance = (static_cast<float>(k) - position) / width;
      filters[i].push_back({k, op.mode == Resize::cubic ? cubic_weight(distance, -0.5f)
                                                        : std::max(1 - std::abs(distance), 0.f)});
      total += filters[i].back().weight;
    }
    for (Tap& tap : filters[i]) tap.weight /= total == 0 ? 1 : total;
  }
  return filters;
}

std::vector<Filter> filters_of(const Resize& op, bool smooth, int64_t in, int64_t out, double scale) {
  if (smooth && op.mode != Resize::nearest) return smooth_filters(op, in, out, scale);
  if (op.mode == Resize::cubic) return cubic_filters(op, in, out, scale);
  std::vector<Filter> filters;
  filters.reserve(out);
  for (const Sample s : op.samples(in, out, scale)) {
    filters.push_back(s.weight == 0 ? Filter{{s.low, 1}} : Filter{{s.low, 1 - s.weight}, {s.high, s.weight}});
  }
  return filters;
}

// Fills `y` from `x` along one axis: `cell(x's row, sample, y's cell, inner)` for each output cell.
template <class T, class S, class F>
void resample(const Context& context, const Tensor& x, const Tensor& y, int axis,
              const std::vector<S>& samples, F cell) {
  const Around to(y.shape(), axis);
  const int64_t inner = to.inner * static_cast<int64_t>(size_of(x.dtype()) / sizeof(T));
  const int64_t row = x.shape()[axis] * inner;
  context.parallel_ranges(to.outer * to.size, 2 * to.inner, [&](int64_t begin, int64_t end) {
    const T* from = static_cast<const T*>(x.raw()) + begin / to.size * row;
    T* out = static_cast<T*>(y.raw());
    for (int64_t item = begin, i = begin % to.size; item < end; ++item, ++i) {
      if (i == to.size) {
        i = 0;
        from += row;
      }
      cell(from, samples[i], out + item * inner, inner);
    }
  });
}

template <class T>
void apply_filters(const Context& context, const Tensor& x, const Tensor& y, int axis,
                   const std::vector<Filter>& filters) {
  resample<T>(context, x, y, axis, filters,
              [](const T* from, const Filter& filter, T* __restrict to, int64_t inner) {
                std::fill_n(to, inner, 0);
                for (const Tap tap : filter) {
                  for (int64_t c = 0; c < inner; ++c) to[c] += from[tap.place * inner + c] * tap.weight;
                }
              });
}

void resize_axis(const Resize& op, bool smooth, const Context& context, const Tensor& x, const Tensor& y,
                 int axis, double scale) {
  const int64_t in = x.shape()[axis], out = y.shape()[axis];
  if (op.mode == Resize::nearest) {
    return resample<std::byte>(context, x, y, axis, op.samples(in, out, scale),
                               [](const std::byte* from, const Sample& s, std::byte* to, int64_t bytes) {
                                 copy_bytes(to, from + s.low * bytes, bytes);
                               });
  }
  visit_float(x.dtype(), [&]<class T>(T) {
    if (op.mode == Resize::linear && !smooth) {
      return resample<T>(context, x, y, axis, op.samples(in, out, scale),
                         [](const T* from, Sample s, T* __restrict to, int64_t inner) {
                           const T *low = from + s.low * inner, *high = from + s.high * inner;
                           for (int64_t c = 0; c < inner; ++c)
                             to[c] = low[c] * (1 - s.weight) + high[c] * s.weight;
                         });
    }
    apply_filters<T>(context, x, y, axis, filters_of(op, smooth, in, out, scale));
  });
}

// One axis of a map, with a cell for each filter.
struct FilterAxis {
  static constexpr const char* name = "filter_axis";
  int axis = 1;
  std::vector<Filter> filters;

  Types infer(Inputs in) const {
    Shape shape = in[0].shape;
    shape[axis] = std::ssize(filters);
    return {{in[0].dtype, shape}};
  }

  void run(const Call& call) const {
    const Context& context = call.context();
    const Tensor x = widened(context, call.input(0)), y = workpiece(context, call.output(), x.dtype());
    visit_float(x.dtype(), [&]<class T>(T) { apply_filters<T>(context, x, y, axis, filters); });
    convert_elements(context, y, call.output());
  }
};

// Each cell of the input gathers from the outputs that read it, so no two threads write one cell.
Values resize_gradient(const Resize& op, bool smooth, const Backward& b) {
  const Shape &in = b.in[0].shape(), &out = b.out[0].shape();
  Value g = b.gradient();
  if (in == out) return {g};
  if (out.count() == 0) return {zeros_like(b.in[0])};
  const bool has_scales = b.in.size() > 2 && b.in[2];
  const std::vector<double> scales =
      has_scales ? to_doubles(b.in[2].type().value) : std::vector<double>(in.rank());
  for (int axis = 1; axis < in.rank() - 1; ++axis) {
    const std::vector<Filter> forward = filters_of(op, smooth, in[axis], out[axis], scales[axis - 1]);
    std::vector<Filter> backward(in[axis]);
    for (int32_t i = 0; i < out[axis]; ++i) {
      for (const Tap tap : forward[i]) backward[tap.place].push_back({i, tap.weight});
    }
    g = apply_op(FilterAxis{axis, std::move(backward)}, {g});
  }
  return {g};
}

// `sizes` and `scales` may be absent, or not known yet.
Shape resized_shape(Shape shape, const Type& sizes, const Type& scales) {
  const int axes = shape.rank() - 2;
  require(sizes.present || scales.present, "neither sizes nor scales are given");
  for (const Type* list : {&sizes, &scales}) {
    require(!list->present || may_equal(list->shape.count(), axes),
            "{} does not have one element for each of {} axes", *list, axes);
  }
  const Ints given = sizes.present && sizes.is_sized() ? sizes.ints() : Ints(axes, unknown_int);
  const std::vector<double> factors =
      scales.value.defined() ? to_doubles(scales.value) : std::vector<double>();
  for (int axis = 0; axis < axes; ++axis) {
    const int64_t in = shape[axis + 1];
    int64_t out = given[axis];
    if (!factors.empty()) require(factors[axis] > 0, "a scale must be positive, but is {}", factors[axis]);
    if (!sizes.present && !factors.empty() && in >= 0) {
      out = scales.dtype == DType::f64
                ? convert<int64_t>(static_cast<double>(in) * factors[axis])
                : convert<int64_t>(static_cast<float>(in) * static_cast<float>(factors[axis]));
    }
    require(out == unknown_int || (out >= 0 && out <= max_side && in <= max_side && (in != 0 || out == 0)),
            "an axis of size {} cannot be resized to {}; sizes lie between 1 and 2^24", in, out);
    shape[axis + 1] = std::max(out, Shape::dynamic);
  }
  return shape;
}

// One axis at a time, from the last, so that the final pass moves whole rows.
void resize_map(const Resize& op, bool smooth, const Call& call) {
  const Context& context = call.context();
  const auto list = [&](int index) { return Type::of(call.has(index) ? call.input(index) : Tensor()); };
  Tensor x = call.input(0);
  const Tensor& out = call.allocate(0, x.dtype(), resized_shape(x.shape(), list(1), list(2)));
  if (out.count() == 0) return;
  if (out.shape() == x.shape()) return copy_elements(x, out);
  const std::vector<double> scales = call.has(2) ? to_doubles(call.input(2)) : std::vector<double>(x.rank());
  if (op.mode != Resize::nearest && x.dtype() != DType::f64) x = converted(context, x, DType::f32);
  for (int axis = x.rank() - 2; axis >= 1; --axis) {
    Shape shape = x.shape();
    shape[axis] = out.shape()[axis];
    const Tensor y = axis == 1 ? workpiece(context, out, x.dtype()) : context.temporary(x.dtype(), shape);
    resize_axis(op, smooth, context, x, y, axis, scales[axis - 1]);
    x = y;
  }
  convert_elements(context, x, out);
}

}  // namespace

Types Resize::infer(Inputs in) const {
  require(in[0].rank() >= 3 && in[0].rank() <= 5, "{} is not a map with 1 to 3 spatial axes", in[0]);
  const Type absent{.present = false};
  return {{in[0].dtype, resized_shape(in[0].shape, in.has(1) ? in[1] : absent, in.has(2) ? in[2] : absent)}};
}

void Resize::run(const Call& call) const { resize_map(*this, false, call); }
void SmoothResize::run(const Call& call) const { resize_map(resize, true, call); }

// The scales alone.
Kept Resize::keeps(const Backward&) const { return {.inputs = 0b100}; }
Kept SmoothResize::keeps(const Backward& b) const { return resize.keeps(b); }
Values Resize::gradient(const Backward& b) const { return resize_gradient(*this, false, b); }
Values SmoothResize::gradient(const Backward& b) const { return resize_gradient(resize, true, b); }

// The step is a float, and so are its products, because that rounding decides which cell
// is nearest.
float Resize::step(int64_t in, int64_t out, double scale) const {
  if (out <= 1 && (grid == corners || !steps_for_one)) return 0;
  if (grid == corners) return static_cast<float>(in - 1) / static_cast<float>(out - 1);
  return scale > 0 ? static_cast<float>(1 / scale) : static_cast<float>(in) / static_cast<float>(out);
}

std::vector<Sample> Resize::samples(int64_t in, int64_t out, double scale) const {
  const float r = step(in, out, scale);
  std::vector<Sample> result(out);
  for (int64_t i = 0; i < out; ++i) {
    const float position = std::max(position_of(grid, r, i), 0.f);
    if (mode == nearest) {
      const int32_t place = inside(grid == origin ? position : position + 0.5, in);
      result[i] = {place, place, 0};
    } else {
      result[i] = {inside(position, in), inside(position + 1.0, in), position - std::floor(position)};
    }
  }
  return result;
}

}  // namespace sampan
