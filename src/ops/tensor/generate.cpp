#include "ops/tensor/generate.h"

#include <cmath>
#include <random>

#include "ops/infer.h"
#include "ops/math/elementwise.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/views.h"
#include "ops/widen.h"

namespace sampan {
namespace {

int64_t integer_count(int64_t start, int64_t end, int64_t step) {
  if (step > 0 ? end <= start : end >= start) return 0;
  const auto distance = [](uint64_t a, uint64_t b, bool up) { return up ? b - a : a - b; };
  const uint64_t last = (distance(start, end, step > 0) - 1) / distance(0, step, step > 0);
  return static_cast<int64_t>(std::min<uint64_t>(last, max_size)) + 1;
}

int64_t range_count(const Tensor& start, const Tensor& end, const Tensor& step) {
  const double from = to_doubles(start)[0], to = to_doubles(end)[0], by = to_doubles(step)[0];
  require(by != 0, "a range's step is 0");
  int64_t count = 0;
  if (is_float(start.dtype())) {
    // The rounding of this quotient decides whether a last number just short of the end is there.
    const double steps = start.dtype() == DType::f64
                             ? (to - from) / by
                             : (static_cast<float>(to) - static_cast<float>(from)) / static_cast<float>(by);
    require(!std::isnan(steps), "a range from {} to {} by {} has no length", from, to, by);
    count = std::max<int64_t>(convert<int64_t>(std::ceil(steps)), 0);
  } else {
    count = integer_count(to_ints(start)[0], to_ints(end)[0], to_ints(step)[0]);
  }
  require(count <= max_size, "a range from {} to {} by {} is too long", from, to, by);
  return count;
}

Shape shape_from(const Ints& sizes) {
  Shape shape;
  for (const int64_t size : sizes) {
    require(size >= 0 || size == unknown_int, "a size must be 0 or more, not {}", size);
    shape.push_back(std::max(size, Shape::dynamic));
  }
  return shape;
}

}  // namespace

Types Range::infer(Inputs in) const {
  bool known = true;
  for (int i = 0; i < 3; ++i) {
    require(in[i].dtype == in[0].dtype && may_equal(in[i].shape.count(), 1),
            "a range needs three numbers of one dtype, but got {}, {} and {}", in[0], in[1], in[2]);
    known = known && in[i].value.defined();
  }
  return {{in[0].dtype, {known ? range_count(in[0].value, in[1].value, in[2].value) : Shape::dynamic}}};
}

void Range::run(const Call& call) const {
  const Context& context = call.context();
  const int64_t count = range_count(call.input(0), call.input(1), call.input(2));
  const Tensor& out = call.allocate(0, call.input(0).dtype(), {count});
  const Tensor start = widened(context, call.input(0)), step = widened(context, call.input(2));
  const Tensor y = workpiece(context, out, start.dtype());
  visit_wide(y.dtype(), [&]<class T>(T) {
    // A running sum, whose roundings are Paddle's.
    Wrapping<T> value = *start.data<T>();
    const Wrapping<T> by = *step.data<T>();
    T* to = y.data<T>();
    for (int64_t i = 0; i < count; ++i, value += by) to[i] = static_cast<T>(value);
  });
  convert_elements(context, y, out);
}

Types Random::infer(Inputs in) const {
  require(is_float(dtype), "random numbers cannot be {}", dtype);
  return {{dtype, shape_from(in[0].ints())}};
}

void Random::run(const Call& call) const {
  const Tensor& out = call.allocate(0, dtype, shape_from(Type::of(call.input(0)).ints()));
  const Tensor y = workpiece(call.context(), out, wide_dtype(dtype));
  std::mt19937_64 engine(seed != 0 ? seed : std::random_device()());
  visit_float(dtype, [&]<class T>(T) {
    const auto draw = [&](auto distribution) {
      T* to = y.data<T>();
      for (int64_t i = 0, count = y.count(); i < count; ++i) to[i] = distribution(engine);
    };
    normal ? draw(std::normal_distribution<T>()) : draw(std::uniform_real_distribution<T>());
  });
  convert_elements(call.context(), y, out);
}

Value range(Value start, Value end, Value step) { return apply_op(Range{}, {start, end, step}); }

Value iota(Value count) { return range(scalar_like(count, 0), count, scalar_like(count, 1)); }

Value places_along(Value x, int axis) {
  axis = wrap_axis(axis, x.rank());
  Ints later;
  for (int a = 1; a < x.rank() - axis; ++a) later.push_back(a);
  return unsqueeze(iota(size_along(x, axis)), later);
}

// Each half is measured from its own end, so that both ends are exact.
Value linspace(Value start, Value stop, Value count) {
  const Value places = cast(iota(count), DType::f64), last = cast(count, DType::f64) - 1;
  start = cast(start, DType::f64);
  stop = cast(stop, DType::f64);
  const Value steps = binary(Binary::maximum, last, scalar_like(last, 1)), step = (stop - start) / steps;
  const Value early = binary(Binary::less, places, steps * 0.5);
  return where(early, start + step * places, stop - step * (last - places));
}

Value filled_like(Value x, double value) { return expand(scalar_like(x, value), shape_of(x)); }

}  // namespace sampan
