#include "ops/tensor/assemble.h"

#include <algorithm>

#include "ops/infer.h"
#include "ops/runs.h"
#include "ops/tensor/views.h"

namespace sampan {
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
        require(size <= max_size, "the joined axis would have {} elements, and the limit is 2^40", size);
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

}  // namespace sampan
