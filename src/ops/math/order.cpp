#include "ops/math/order.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <compare>
#include <numeric>

#include "ops/infer.h"
#include "ops/math/formulas.h"
#include "ops/runs.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/generate.h"
#include "ops/tensor/views.h"
#include "ops/widen.h"

namespace sampan {
namespace {

// An integer that sorts as `value` does, so that one sort serves every dtype.
template <class T>
int64_t key_of(T value) {
  if constexpr (std::is_integral_v<T>) {
    return value;
  } else {
    if (std::isnan(value)) return std::numeric_limits<int64_t>::max();
    const auto size = std::bit_cast<int64_t>(std::abs(static_cast<double>(value)));
    return value < 0 ? -size : size;
  }
}

Tensor keys_of(const Context& context, const Tensor& x) {
  if (!is_float(x.dtype())) return converted(context, x, DType::i64);
  const Tensor wide = widened(context, x);
  Tensor keys = context.temporary(DType::i64, x.shape());
  visit_float(wide.dtype(), [&]<class T>(T) {
    std::transform(wide.data<T>(), wide.data<T>() + x.count(), keys.data<int64_t>(), key_of<T>);
  });
  return keys;
}

struct Ranked {
  int64_t key, place;

  bool operator<(const Ranked& other) const {
    return key != other.key ? key < other.key : place < other.place;
  }
};

// Leaves the k best of `size` keys at the front of `best`, in order. `best` has room for min(size, 2 k + 64):
// when it is full, all but k are dropped, and the worst of those turns most later keys away unseen.
void select_best(const int64_t* keys, int64_t size, int64_t stride, int64_t flip, int64_t k,
                 std::span<Ranked> best) {
  int64_t held = 0, bar = std::numeric_limits<int64_t>::max();
  const auto cut = [&] {
    std::nth_element(best.begin(), best.begin() + (k - 1), best.begin() + held);
    bar = best[k - 1].key;
    held = k;
  };
  for (int64_t i = 0; i < size; ++i) {
    const int64_t key = keys[i * stride] ^ flip;
    if (key > bar) continue;
    if (held == std::ssize(best)) cut();
    best[held++] = {key, i};
  }
  if (held > k) cut();
  std::sort(best.begin(), best.begin() + k);
}

Shape top_shape(Shape shape, int axis, int64_t k) {
  require(k == unknown_int || (k >= 0 && (shape[axis] < 0 || k <= shape[axis])),
          "k is {}, but must lie between 0 and the size of axis {} of {}", k, axis, shape);
  shape[axis] = std::max(k, Shape::dynamic);
  return shape;
}

template <class T>
T log_add_exp(T a, T b) {
  const T high = std::max(a, b), low = std::min(a, b);
  if (std::isnan(a) || std::isnan(b)) return a + b;
  return std::isinf(high) ? high : high + std::log1p(std::exp(low - high));
}

template <class T, class F>
void cumulate_with(const Context& context, const Cumulate& op, const Tensor& x, const Tensor& y, T start,
                   F f) {
  const Around around(x.shape(), op.axis);
  const int64_t inner = around.inner, slab = around.size * inner, lag = op.exclusive ? inner : 0;
  context.parallel_ranges(around.outer, slab, [&](int64_t begin, int64_t end) {
    for (int64_t outer = begin; outer < end; ++outer) {
      const T* from = x.data<T>() + outer * slab;
      T* to = y.data<T>() + outer * slab;
      for (int64_t i = 0; i < inner; ++i) to[i] = op.exclusive ? start : from[i];
      for (int64_t i = inner; i < slab; ++i) to[i] = f(to[i - inner], from[i - lag]);
    }
  });
}

}  // namespace

Types TopK::infer(Inputs in) const {
  require_axis(axis, in[0].rank());
  require_integer(in[1], "k");
  require(may_equal(in[1].shape.count(), 1), "k must be one number, but is {}", in[1]);
  const Shape shape = top_shape(in[0].shape, axis, in[1].is_sized() ? in[1].ints()[0] : unknown_int);
  return {{in[0].dtype, shape}, {DType::i64, shape}};
}

void TopK::run(const Call& call) const {
  const Context& context = call.context();
  const Tensor& x = call.input(0);
  const int64_t k = Type::of(call.input(1)).ints()[0];
  const Shape shape = top_shape(x.shape(), axis, k);
  const Tensor& values = call.allocate(0, x.dtype(), shape);
  int64_t* places = call.allocate(1, DType::i64, shape).data<int64_t>();
  if (values.count() == 0) return;
  const Tensor keys = keys_of(context, x);
  const Around around(x.shape(), axis);
  const int64_t size = around.size, inner = around.inner;
  const auto element = static_cast<int64_t>(size_of(x.dtype()));
  context.parallel_ranges(around.outer * inner, 4 * size, [&](int64_t begin, int64_t end) {
    std::vector<Ranked> best(std::min(size, 2 * k + 64));
    for (int64_t item = begin; item < end; ++item) {
      const int64_t from = item / inner * size * inner + item % inner,
                    to = item / inner * k * inner + item % inner;
      select_best(keys.data<int64_t>() + from, size, inner, largest ? -1 : 0, k, best);
      for (int64_t i = 0; i < k; ++i) {
        places[to + i * inner] = best[i].place;
        copy_bytes(bytes_of(values) + (to + i * inner) * element,
                   bytes_of(x) + (from + best[i].place * inner) * element, element);
      }
    }
  });
}

Types Cumulate::infer(Inputs in) const {
  require_axis(axis, in[0].rank());
  if (kind == log_sum_exp) require_float(in[0], "the input");
  return {{in[0].dtype, in[0].shape}};
}

void Cumulate::run(const Call& call) const {
  const Context& context = call.context();
  const Tensor x = widened(context, call.input(0)), y = workpiece(context, call.output(), x.dtype());
  visit_wide(x.dtype(), [&]<class T>(T) {
    using W = Wrapping<T>;
    using Limits = std::numeric_limits<T>;
    const auto with = [&](T start, auto f) { cumulate_with(context, *this, x, y, start, f); };
    switch (kind) {
      case sum: return with(0, [](T a, T b) { return T(W(a) + W(b)); });
      case product: return with(1, [](T a, T b) { return T(W(a) * W(b)); });
      case max: return with(Limits::lowest(), [](T a, T b) { return b > a || std::isnan(b) ? b : a; });
      case min: return with(Limits::max(), [](T a, T b) { return b < a || std::isnan(b) ? b : a; });
      case log_sum_exp:
        if constexpr (std::is_floating_point_v<T>) with(Limits::lowest(), log_add_exp<T>);
    }
  });
  convert_elements(context, y, call.output());
}

Types GroupRows::infer(Inputs in) const {
  require(in[0].rank() > 0, "{} has no rows", in[0]);
  const Type groups{DType::i64, {Shape::dynamic}};
  return {groups, {DType::i64, {in[0].shape[0]}}, groups};
}

void GroupRows::run(const Call& call) const {
  const Context& context = call.context();
  const Tensor keys = keys_of(context, call.input(0));
  const int64_t rows = keys.shape()[0], width = keys.shape().count(1, keys.rank());
  const auto compare = [width, data = keys.data<int64_t>()](int64_t a, int64_t b) {
    const int64_t* end = data + (a + 1) * width;
    const auto [x, y] = std::mismatch<const int64_t*>(end - width, end, data + b * width);
    return x == end ? std::strong_ordering::equal : *x <=> *y;
  };
  const Tensor work = context.temporary(DType::i64, {2, rows});
  int64_t *sequence = work.data<int64_t>(), *leaders = sequence + rows;
  std::iota(sequence, sequence + rows, 0);
  if (order != runs)
    std::stable_sort(sequence, sequence + rows,
                     [&](int64_t a, int64_t b) { return std::is_lt(compare(a, b)); });
  int64_t groups = 0;
  for (int64_t i = 0; i < rows; ++i) {
    const bool leads = i == 0 || std::is_neq(compare(sequence[i - 1], sequence[i]));
    leaders[sequence[i]] = leads ? sequence[i] : leaders[sequence[i - 1]];
    groups += leads;
  }
  if (order == first_seen) std::iota(sequence, sequence + rows, 0);
  int64_t* firsts = call.allocate(0, DType::i64, {groups}).data<int64_t>();
  int64_t* group_of = call.allocate(1, DType::i64, {rows}).data<int64_t>();
  int64_t* sizes = call.allocate(2, DType::i64, {groups}).data<int64_t>();
  for (int64_t i = 0, next = 0; i < rows; ++i) {
    const int64_t row = sequence[i];
    if (leaders[row] == row) {
      firsts[next] = row;
      sizes[next] = 0;
      group_of[row] = next++;
    }
    group_of[row] = group_of[leaders[row]];
    ++sizes[group_of[row]];
  }
}

Types SearchSorted::infer(Inputs in) const {
  const Type &sorted = in[0], &values = in[1];
  bool fits = sorted.dtype == values.dtype && sorted.rank() > 0 &&
              (sorted.rank() == 1 || sorted.rank() == values.rank());
  for (int a = 0; fits && a < sorted.rank() - 1; ++a) fits = may_equal(sorted.shape[a], values.shape[a]);
  require(fits, "{} cannot be searched for {}", sorted, values);
  return {{DType::i64, values.shape}};
}

void SearchSorted::run(const Call& call) const {
  const Tensor sorted = keys_of(call.context(), call.input(0)),
               values = keys_of(call.context(), call.input(1));
  const int64_t size = sorted.shape().back(),
                per_row = sorted.rank() == 1 ? values.count() : values.shape().back();
  int64_t* out = call.output().data<int64_t>();
  call.context().parallel_ranges(values.count(), 16, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t *row = sorted.data<int64_t>() + i / per_row * size, key = values.data<int64_t>()[i];
      out[i] =
          (after ? std::upper_bound(row, row + size, key) : std::lower_bound(row, row + size, key)) - row;
    }
  });
}

Values top_k(Value x, Value k, int axis, bool largest) {
  if (x.rank() == 0) return {x, x.builder->scalar(DType::i64, 0)};
  return apply_all(TopK{wrap_axis(axis, x.rank()), largest}, {x, k});
}

Values sort(Value x, int axis, bool descending) {
  return top_k(x, x.rank() == 0 ? Value{} : size_along(x, axis), axis, descending);
}

Value cumulate(Cumulate::Kind kind, Value x, int axis, bool exclusive) {
  if (x.rank() == 0) return squeeze(cumulate(kind, unsqueeze(x, {0}), 0, exclusive), {0});
  return apply_op(Cumulate{kind, wrap_axis(axis, x.rank()), exclusive}, {x});
}

Values running_extreme(Cumulate::Kind kind, Value x, int axis) {
  const Value best = cumulate(kind, x, axis);
  const Value holds = binary(Binary::bitwise_or, binary(Binary::equal, x, best), is_nan(x));
  const Value places = x.rank() > 0 ? places_along(x, axis) : x.builder->scalar(DType::i64, 0);
  return {best, cumulate(Cumulate::max, where(holds, places, 0), axis)};
}

}  // namespace sampan
