#include "ops/assemble.h"

#include <algorithm>

#include "ops/infer.h"
#include "ops/runs.h"
#include "ops/views.h"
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
          "{} amounts of padding do not suit rank {}", amounts.size(), rank);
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
            "padding of {} and {} is too large", before, after);
    if (size < 0) continue;
    shape[axis] = size + before + after;
    require(shape[axis] >= 0, "padding of {} and {} removes more than an axis of size {}", before, after,
            size);
    require(op.mode == Pad::constant || size > 0 || shape[axis] == 0, "an empty axis has nothing to repeat");
  }
  return shape;
}

}  // namespace

Types ShapeOf::infer(Inputs in) const {
  Ints sizes(in[0].shape.begin(), in[0].shape.end());
  std::replace(sizes.begin(), sizes.end(), Shape::dynamic, unknown_int);
  return {with_elements(DType::i64, {in[0].rank()}, std::move(sizes))};
}

void ShapeOf::run(const Call& call) const {
  const Shape& shape = call.input(0).shape();
  std::copy(shape.begin(), shape.end(), call.output().data<int64_t>());
}

Types Concat::infer(Inputs in) const {
  Type result{in[0].dtype, in[0].shape};
  require_axis(axis, result.rank());
  int known = 0;
  bool partial = false;
  for (int i = 0; i < in.size(); ++i) {
    const Type& part = in[i];
    known += part.value.defined();
    partial = partial || !part.partial.empty();
    if (i == 0) continue;
    require(part.dtype == result.dtype && part.rank() == result.rank(), "{} cannot be joined to {}", part,
            in[0]);
    for (int a = 0; a < result.rank(); ++a) {
      int64_t& size = result.shape[a];
      if (a == axis) {
        size = size < 0 || part.shape[a] < 0 ? Shape::dynamic : size + part.shape[a];
        require(size <= max_size, "the joined axis is too long");
      } else {
        require(may_equal(size, part.shape[a]), "{} cannot be joined to {} along axis {}", part, in[0], axis);
        size = std::max(size, part.shape[a]);
      }
    }
  }
  if (known == in.size() || (known == 0 && !partial) || !is_size_list(result)) return {result};
  Ints elements;
  for (int i = 0; i < in.size(); ++i) {
    for (const int64_t element : in[i].ints()) elements.push_back(element);
  }
  return {with_elements(result.dtype, result.shape, std::move(elements))};
}

void Concat::run(const Call& call) const {
  const Tensor& out = call.output();
  const Around whole(out.shape(), axis);
  const auto unit = static_cast<int64_t>(whole.inner * size_of(out.dtype()));
  const int64_t row = whole.size * unit;
  // Rows go in blocks that stay in the first-level cache while each input adds its columns.
  const int64_t block = std::max<int64_t>(1, 16384 / std::max<int64_t>(row, 1));
  call.context().parallel_ranges(whole.outer, whole.size * whole.inner, [&](int64_t begin, int64_t end) {
    for (; begin < end; begin += block) {
      const int64_t stop = std::min(begin + block, end);
      std::byte* to = bytes_of(out);
      for (int i = 0; i < call.input_count(); ++i) {
        const std::byte* from = bytes_of(call.input(i));
        const int64_t width = call.input(i).shape()[axis] * unit;
        for (int64_t r = begin; r < stop; ++r) copy_bytes(to + r * row, from + r * width, width);
        to += width;
      }
    }
  });
}

Types Gather::infer(Inputs in) const {
  const Type &x = in[0], &index = in[1];
  require_axis(axis, x.rank());
  require_integer(index, "the index");
  Type result{x.dtype};
  for (int a = 0; a < axis; ++a) result.shape.push_back(x.shape[a]);
  for (const int64_t size : index.shape) result.shape.push_back(size);
  for (int a = axis + 1; a < x.rank(); ++a) result.shape.push_back(x.shape[a]);
  if (x.partial.empty() || !index.value.defined() || !is_size_list(result)) return {result};
  Ints elements = index.ints();
  for (int64_t& element : elements) element = x.partial[wrap_index(element, x.shape[0])];
  return {with_elements(x.dtype, result.shape, std::move(elements))};
}

void Gather::run(const Call& call) const {
  const Tensor &x = call.input(0), &out = call.output();
  const Tensor index = converted(call.context(), call.input(1), DType::i64);
  const Around from(x.shape(), axis);
  const int64_t* places = index.data<int64_t>();
  const int64_t count = index.count();
  for (int64_t i = 0; !wraps && i < count; ++i) require(places[i] >= 0, "index {} is negative", places[i]);
  const auto unit = static_cast<int64_t>(from.inner * size_of(x.dtype()));
  call.context().parallel_ranges(from.outer * count, from.inner + 1, [&](int64_t begin, int64_t end) {
    const std::byte* rows = bytes_of(x) + begin / count * from.size * unit;
    std::byte* to = bytes_of(out);
    for (int64_t item = begin, i = begin % count; item < end; ++item, ++i) {
      if (i == count) {
        i = 0;
        rows += from.size * unit;
      }
      copy_bytes(to + item * unit, rows + wrap_index(places[i], from.size) * unit, unit);
    }
  });
}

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

Value shape_of(Value x) { return apply_op(ShapeOf{}, {x}); }

Value size_along(Value x, int axis) {
  axis = wrap_axis(axis, x.rank());
  const int64_t size = x.shape()[axis];
  return size >= 0 ? x.builder->ints({size}) : slice(shape_of(x), 0, axis, axis + 1);
}

Value concat(const Values& parts, int axis) {
  require(!parts.empty(), "there is nothing to join");
  const Concat op{wrap_axis(axis, parts[0].rank())};
  return parts.size() == 1 ? parts[0] : apply_op(op, parts);
}

Value stack(const Values& parts, int axis) {
  Values raised;
  for (const Value part : parts) raised.push_back(unsqueeze(part, {axis}));
  return concat(raised, axis);
}

Value gather(Value x, Value index, int axis) {
  return apply_op(Gather{wrap_axis(axis, x.rank())}, {x, index});
}

}  // namespace sampan
