#include "ops/tensor/pad.h"

#include <algorithm>

#include "ops/infer.h"
#include "ops/runs.h"
#include "ops/widen.h"

namespace sampan {

namespace {

// The place along an axis of `size` that a pad reads for `place`, which may lie outside; -1 for the constant.
int64_t pad_source(Pad::Mode mode, int64_t place, int64_t size) {
  if (place >= 0 && place < size) return place;
  switch (mode) {
    case Pad::constant: return -1;
    case Pad::replicate: return place < 0 ? 0 : size - 1;
    case Pad::circular: return (place % size + size) % size;
    default: {
      const int64_t period = std::max<int64_t>(2 * size - 2, 1), phase = std::abs(place) % period;
      return phase < size ? phase : period - phase;
    }
  }
}

// `amounts` for every axis of `x`.
Ints pad_amounts(Ints amounts, int rank) {
  require(amounts.size() % 2 == 0 && std::ssize(amounts) <= int64_t{2} * rank,
          "{} amounts of padding are not pairs for at most {} axes", amounts.size(), rank);
  amounts.resize(size_t{2} * rank);
  return amounts;
}

Shape padded_shape(const Pad& op, Shape shape, const Ints& amounts) {
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const int64_t before = amounts[size_t{2} * axis], after = amounts[size_t{2} * axis + 1],
                  size = shape[axis];
    shape[axis] = Shape::dynamic;
    if (before == unknown_int || after == unknown_int) continue;
    require(std::min(before, after) >= -max_size && std::max(before, after) <= max_size,
            "padding must lie between -2^40 and 2^40, not {} and {}", before, after);
    if (size < 0) continue;
    shape[axis] = size + before + after;
    require(shape[axis] >= 0, "padding of {} and {} removes more than an axis of size {}", before, after,
            size);
    require(op.mode == Pad::constant || size > 0 || shape[axis] == 0,
            "axis {} is empty, so only a constant can pad it", axis);
  }
  return shape;
}

}  // namespace

Types Pad::infer(Inputs in) const {
  return {{in[0].dtype, padded_shape(*this, in[0].shape, pad_amounts(in[1].ints(), in[0].rank()))}};
}

// Works in rows along the last padded axis: everything after it moves as one unit.
void Pad::run(const Call& call) const {
  const Tensor& x = call.input(0);
  const Ints amounts = pad_amounts(Type::of(call.input(1)).ints(), x.rank());
  const Tensor& out = call.allocate(0, x.dtype(), padded_shape(*this, x.shape(), amounts));
  if (out.count() == 0) return;
  const Tensor filler = converted(call.context(), scalar_tensor(DType::f64, value), x.dtype());
  if (x.count() == 0) return copy_elements(broadcast_view(filler, out.shape()), out);
  int last = x.rank() - 1;
  while (last >= 0 && amounts[size_t{2} * last] == 0 && amounts[size_t{2} * last + 1] == 0) --last;
  if (last < 0) return copy_elements(x, out);

  const Around to(out.shape(), last);
  const auto element = static_cast<int64_t>(size_of(x.dtype()));
  const int64_t unit = to.inner * element, size = x.shape()[last], before = amounts[size_t{2} * last];
  const int64_t first = std::clamp<int64_t>(before, 0, to.size),
                stop = std::clamp(before + size, first, to.size);
  const auto set = [&](std::byte* place, int64_t units) {
    visit_width(x.dtype(), [&]<class T>(T) {
      std::fill_n(reinterpret_cast<T*>(place), units * to.inner, *static_cast<const T*>(filler.raw()));
    });
  };
  // The row of x that a row of the result comes from, or null if it is all constant.
  const auto source_row = [&](int64_t row) -> const std::byte* {
    int64_t offset = 0;
    for (int a = last - 1; a >= 0; row /= out.shape()[a--]) {
      const int64_t place = pad_source(mode, row % out.shape()[a] - amounts[size_t{2} * a], x.shape()[a]);
      if (place < 0) return nullptr;
      offset += place * x.shape().count(a + 1, x.rank());
    }
    return bytes_of(x) + offset * element;
  };
  call.context().parallel_ranges(to.outer, to.size * to.inner, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      std::byte* target = bytes_of(out) + row * to.size * unit;
      const std::byte* source = source_row(row);
      if (!source) {
        set(target, to.size);
        continue;
      }
      if (first < stop)
        copy_bytes(target + first * unit, source + (first - before) * unit, (stop - first) * unit);
      for (const auto& [low, high] : {std::pair{int64_t{0}, first}, std::pair{stop, to.size}}) {
        if (mode == constant) set(target + low * unit, high - low);
        for (int64_t i = low; i < high && mode != constant; ++i) {
          copy_bytes(target + i * unit, source + pad_source(mode, i - before, size) * unit, unit);
        }
      }
    }
  });
}

}  // namespace sampan
