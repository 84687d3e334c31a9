#include "ops/tensor/index.h"

#include <algorithm>
#include <utility>

#include "ops/infer.h"
#include "ops/math/elementwise.h"
#include "ops/runs.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/generate.h"
#include "ops/tensor/views.h"
#include "ops/widen.h"

namespace sampan {
namespace {

Shape gathered_shape(const Type& x, const Type& index) {
  require_integer(index, "the index");
  require(index.rank() > 0, "the index must have a last axis, but is {}", index);
  const int64_t depth = index.shape.back();
  require<UnsupportedError>(depth >= 0, "the last size of the index, {}, must be known at load", index);
  require(depth <= x.rank(), "an index of {} is too deep for {}", index, x);
  Shape shape(std::span(index.shape.begin(), index.shape.end() - 1));
  for (int axis = static_cast<int>(depth); axis < x.rank(); ++axis) shape.push_back(x.shape[axis]);
  return shape;
}

void require_fits(const Type& value, DType dtype, const Shape& shape) {
  bool fits = value.dtype == dtype && value.rank() <= shape.rank();
  for (int back = 1; fits && back <= value.rank(); ++back) {
    const int64_t size = value.shape[value.rank() - back];
    fits = size == 1 || may_equal(size, shape[shape.rank() - back]);
  }
  require(fits, "{} cannot be written into {}{}", value, dtype, shape);
}

// The parts of x that the rows of an index name.
class Parts {
 public:
  Parts(const Context& context, const Shape& x, const Tensor& index)
      : x_(x),
        index_(converted(context, index, DType::i64)),
        depth_(static_cast<int>(index.shape().back())),
        count_(index.shape().count(0, index.rank() - 1)),
        size_(x.count(depth_, x.rank())) {}

  int64_t count() const { return count_; }
  /// The elements in each.
  int64_t size() const { return size_; }
  /// The first element of one.
  int64_t start(int64_t part) const {
    const int64_t* row = index_.data<int64_t>() + part * depth_;
    int64_t place = 0;
    for (int axis = 0; axis < depth_; ++axis) place = place * x_[axis] + wrap_index(row[axis], x_[axis]);
    return place * size_;
  }

 private:
  Shape x_;
  Tensor index_;
  int depth_;
  int64_t count_, size_;
};

template <class T>
void merge_into(ScatterND::Merge merge, T* to, const T* from, int64_t count) {
  using W = Wrapping<T>;
  const auto each = [&](auto f) { std::transform(to, to + count, from, to, f); };
  switch (merge) {
    case ScatterND::assign: return each([](T, T b) { return b; });
    case ScatterND::add: return each([](T a, T b) { return T(W(a) + W(b)); });
    case ScatterND::multiply: return each([](T a, T b) { return T(W(a) * W(b)); });
    case ScatterND::max: return each([](T a, T b) { return std::max(a, b); });
    case ScatterND::min: return each([](T a, T b) { return std::min(a, b); });
  }
}

}  // namespace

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

Types GatherND::infer(Inputs in) const { return {{in[0].dtype, gathered_shape(in[0], in[1])}}; }

void GatherND::run(const Call& call) const {
  const Tensor &x = call.input(0), &out = call.output();
  const Parts parts(call.context(), x.shape(), call.input(1));
  const auto element = static_cast<int64_t>(size_of(x.dtype()));
  const int64_t bytes = parts.size() * element;
  call.context().parallel_ranges(parts.count(), parts.size() + 4, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      copy_bytes(bytes_of(out) + i * bytes, bytes_of(x) + parts.start(i) * element, bytes);
    }
  });
}

Types ScatterND::infer(Inputs in) const {
  require_fits(in[2], in[0].dtype, gathered_shape(in[0], in[1]));
  return {{in[0].dtype, in[0].shape}};
}

void ScatterND::run(const Call& call) const {
  const Context& context = call.context();
  const Tensor &x = call.input(0), y = workpiece(context, call.output(), wide_dtype(x.dtype()));
  convert_elements(context, x, y);
  const Parts parts(context, x.shape(), call.input(1));
  Tensor updates = widened(context, call.input(2));
  if (updates.count() != parts.count() * parts.size()) {
    const Tensor whole = context.temporary(y.dtype(), gathered_shape(Type::of(x), Type::of(call.input(1))));
    copy_elements(broadcast_view(updates, whole.shape()), whole);
    updates = whole;
  }
  visit_wide(y.dtype(), [&]<class T>(T) {
    for (int64_t i = 0; i < parts.count(); ++i) {
      merge_into(merge, y.data<T>() + parts.start(i), updates.data<T>() + i * parts.size(), parts.size());
    }
  });
  convert_elements(context, y, call.output());
}

Types TakeAlong::infer(Inputs in) const {
  const Type &x = in[0], &index = in[1];
  require_axis(axis, x.rank());
  require_integer(index, "the index");
  bool fits = index.rank() == x.rank();
  for (int a = 0; fits && a < x.rank(); ++a)
    fits = a == axis || x.shape[a] < 0 || index.shape[a] <= x.shape[a];
  require(fits, "the index {} must have the rank of {}, and be no larger but along axis {}", index, x, axis);
  return {{x.dtype, index.shape}};
}

void TakeAlong::run(const Call& call) const {
  const Tensor &x = call.input(0), &out = call.output();
  const Tensor index = converted(call.context(), call.input(1), DType::i64);
  Shape strides = x.strides();
  const int64_t size = x.shape()[axis], stride = std::exchange(strides[axis], 0);
  const Tensor firsts = x.strided(out.shape(), strides);
  for_each_run(call.context(), {&out, &index, &firsts}, [&](const Run& run) {
    visit_width(x.dtype(), [&]<class T>(T) {
      T* to = static_cast<T*>(out.raw()) + run.start[0];
      const int64_t* places = index.data<int64_t>() + run.start[1];
      for (int64_t i = 0; i < run.count; ++i) {
        const int64_t along = wrap_index(places[i * run.step[1]], size) * stride;
        to[i * run.step[0]] = static_cast<const T*>(x.raw())[run.start[2] + i * run.step[2] + along];
      }
    });
  });
}

Types NonZero::infer(Inputs in) const {
  require_dtype(in[0], DType::boolean, "the condition");
  return {{DType::i64, {Shape::dynamic, in[0].rank()}}};
}

void NonZero::run(const Call& call) const {
  const Tensor& x = call.input(0);
  const auto* flags = static_cast<const uint8_t*>(x.raw());
  const int64_t total = x.count(), found = total - std::count(flags, flags + total, 0);
  int64_t* row = call.allocate(0, DType::i64, {found, x.rank()}).data<int64_t>();
  for (int64_t i = 0; i < total; ++i) {
    if (!flags[i]) continue;
    int64_t rest = i;
    for (int axis = x.rank() - 1; axis >= 0; rest /= x.shape()[axis--]) row[axis] = rest % x.shape()[axis];
    row += x.rank();
  }
}

Types SetSlice::infer(Inputs in) const {
  require_fits(in[4], in[0].dtype, Slice{axes}.infer(in)[0].shape);
  return {{in[0].dtype, in[0].shape}};
}

void SetSlice::run(const Call& call) const {
  const Tensor &out = call.output(), &value = call.input(4);
  copy_elements(call.input(0), out);
  const Type whole = Type::of(out), starts = Type::of(call.input(1)), ends = Type::of(call.input(2)),
             steps = Type::of(call.input(3));
  const Type* types[] = {&whole, &starts, &ends, &steps};
  const Tensor part = Slice{axes}.view(Inputs(types));
  if (part.count() == 0) return;
  require_fits(Type::of(value), out.dtype(), part.shape());
  copy_elements(broadcast_view(value, part.shape()), part);
}

Value gather(Value x, Value index, int axis) {
  return apply_op(Gather{wrap_axis(axis, x.rank())}, {x, index});
}

Value gather_nd(Value x, Value index) { return apply_op(GatherND{}, {x, index}); }

Value scatter_nd(Value x, Value index, Value updates, ScatterND::Merge merge) {
  return apply_op(ScatterND{merge}, {x, index, updates});
}

Value scatter(Value x, Value index, Value updates, int axis, ScatterND::Merge merge) {
  axis = wrap_axis(axis, x.rank());
  for (int i = 0; i < index.rank() && axis > 0 && updates.rank() > 0; ++i)
    updates = move_axis(updates, axis + i, i);
  return move_axis(scatter_nd(move_axis(x, axis, 0), unsqueeze(index, {-1}), updates, merge), 0, axis);
}

Value take_along(Value x, Value index, int axis) {
  return apply_op(TakeAlong{wrap_axis(axis, x.rank())}, {x, index});
}

Value put_along(Value x, Value index, Value updates, int axis, ScatterND::Merge merge) {
  require(index.rank() == x.rank(), "the index {} must have the rank of {}", index.type(), x.type());
  axis = wrap_axis(axis, x.rank());
  Values indices;
  for (int a = 0; a < x.rank(); ++a) indices.push_back(a == axis ? index : places_along(index, a));
  return scatter_nd(x, join_indices(indices), updates, merge);
}

Value nonzero(Value x) { return apply_op(NonZero{}, {cast(x, DType::boolean)}); }

Value masked_select(Value x, Value mask) {
  const Values both = broadcast_together({x, mask});
  return gather_nd(flatten(both[0], 0, -1), nonzero(flatten(both[1], 0, -1)));
}

Value join_indices(const Values& indices) {
  Values wide;
  for (const Value index : indices) {
    require_integer(index.type(), "an index");
    wide.push_back(cast(index, DType::i64));
  }
  return stack(broadcast_together(wide), -1);
}

Values broadcast_together(const Values& tensors) {
  if (tensors.size() < 2) return tensors;
  Shape shape;
  for (const Value x : tensors) shape = broadcast(shape, x.shape());
  Values sizes{tensors[0].builder->ints({})};
  for (int axis = -shape.rank(); axis < 0; ++axis) {
    const int64_t known = shape[shape.rank() + axis];
    Value size = known >= 0 ? tensors[0].builder->ints({known}) : Value{};
    for (const Value x : tensors) {
      if (known >= 0 || x.rank() < -axis || x.shape()[x.rank() + axis] == 1) continue;
      const Value own = size_along(x, axis);
      size = size ? where(binary(Binary::equal, own, scalar_like(own, 1)), size, own) : own;
    }
    sizes.push_back(size);
  }
  const Value all = concat(sizes, 0);
  Values result;
  for (const Value x : tensors)
    result.push_back(x.type().is_sized() && x.shape() == shape ? x : expand(x, all));
  return result;
}

}  // namespace sampan
