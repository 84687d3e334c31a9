#include "ops/math/reduce.h"

#include <algorithm>
#include <cmath>

#include "ops/infer.h"
#include "ops/runs.h"
#include "ops/widen.h"

namespace sampan {
namespace {

// How many columns are folded at once: their totals stay in the first-level cache.
constexpr int64_t block = 256;
// A single row is folded as this many interleaved ones, which do not wait for each other.
constexpr int64_t lanes = 8;

// Folds `rows` rows, `stride` apart, into `columns` totals.
template <class Total, class T, class F>
void fold_rows(Total* __restrict totals, const T* x, int64_t rows, int64_t stride, int64_t columns, F f) {
  for (int64_t row = 0; row < rows; ++row, x += stride) {
    for (int64_t i = 0; i < columns; ++i) totals[i] = f(totals[i], static_cast<Total>(x[i]));
  }
}

template <class Total, class T, class F>
Total fold_row(const T* x, int64_t size, Total start, F f) {
  const int64_t rows = size / lanes;
  Total total = start;
  if (rows > 0) {
    Total totals[lanes];
    std::fill_n(totals, lanes, start);
    fold_rows(totals, x, rows, lanes, lanes, f);
    fold_rows(&total, totals, lanes, 1, 1, f);
  }
  fold_rows(&total, x + rows * lanes, size % lanes, 1, 1, f);
  return total;
}

// Folds the middle axis of [outer, size, inner] with `f`, and divides by `divisor`.
template <class Total, class T, class F>
void fold(const Context& context, const T* x, T* out, const Around& around, int64_t divisor, Total start,
          F f) {
  const int64_t size = around.size, inner = around.inner, blocks = ceil_div(inner, block);
  const auto finish = [&](Total total) {
    if constexpr (std::is_integral_v<T>) return static_cast<T>(static_cast<int64_t>(total) / divisor);
    return static_cast<T>(divisor == 1 ? total : total / static_cast<Total>(divisor));
  };
  const int64_t cost = size * std::min(inner, block);
  context.parallel_ranges(around.outer * blocks, cost, [&](int64_t begin, int64_t end) {
    Total totals[block];
    for (int64_t task = begin; task < end; ++task) {
      if (inner == 1) {
        out[task] = finish(fold_row(x + task * size, size, start, f));
        continue;
      }
      const int64_t outer = task / blocks, first = task % blocks * block;
      const int64_t columns = std::min(block, inner - first);
      std::fill_n(totals, columns, start);
      fold_rows(totals, x + outer * size * inner + first, size, inner, columns, f);
      std::transform(totals, totals + columns, out + outer * inner + first, finish);
    }
  });
}

template <class T>
void fold(const Context& context, Reduce::Kind kind, const T* x, T* out, const Around& around,
          int64_t divisor) {
  // Floats are summed as doubles, so that the error does not grow with the length.
  using Sum = std::conditional_t<std::is_integral_v<T>, uint64_t, double>;
  using Limits = std::numeric_limits<T>;
  constexpr T highest = Limits::has_infinity ? Limits::infinity() : Limits::max();
  constexpr T lowest = Limits::has_infinity ? -Limits::infinity() : Limits::min();
  switch (kind) {
    case Reduce::max:
      return fold(context, x, out, around, 1, lowest,
                  [](T a, T b) { return b > a || std::isnan(b) ? b : a; });
    case Reduce::min:
      return fold(context, x, out, around, 1, highest,
                  [](T a, T b) { return b < a || std::isnan(b) ? b : a; });
    case Reduce::product: return fold(context, x, out, around, 1, Sum{1}, [](Sum a, Sum b) { return a * b; });
    default: return fold(context, x, out, around, divisor, Sum{0}, [](Sum a, Sum b) { return a + b; });
  }
}

// What folding no elements gives.
double empty_result(Reduce::Kind kind, const Type& x) {
  if (kind == Reduce::max || kind == Reduce::min) {
    require(x.dtype == DType::boolean, "an empty axis of {} has no largest or smallest element", x);
  }
  if (kind == Reduce::mean) return std::numeric_limits<double>::quiet_NaN();
  return kind == Reduce::product || kind == Reduce::min ? 1 : 0;
}

template <class T, class Better>
void find_extremes(const Context& context, const T* x, int64_t* out, const Around& around, Better better) {
  const int64_t size = around.size, inner = around.inner;
  context.parallel_ranges(around.outer * inner, size, [&](int64_t begin, int64_t end) {
    for (int64_t item = begin; item < end; ++item) {
      const T* column = x + item / inner * size * inner + item % inner;
      // As in Paddle, NaN never wins, not even in the first place.
      int64_t place = 0;
      while (place < size && std::isnan(column[place * inner])) ++place;
      if (place == size) place = 0;
      T best = column[place * inner];
      for (int64_t i = place + 1; i < size; ++i) {
        const bool wins = better(column[i * inner], best);
        place = wins ? i : place;
        best = wins ? column[i * inner] : best;
      }
      out[item] = place;
    }
  });
}

}  // namespace

Types Reduce::infer(Inputs in) const { return {{in[0].dtype, without_axes(in[0].shape, axes, keep_axes)}}; }

// One pass for each stretch of neighbouring axes, from the last.
void Reduce::run(const Call& call) const {
  const Context& context = call.context();
  const Tensor& out = call.output();
  if (axes.empty()) return copy_elements(call.input(0), out);
  if (call.input(0).count() == 0) return fill(out, empty_result(kind, Type::of(call.input(0))));
  Tensor x = widened(context, call.input(0));
  const int64_t folded = x.count() / out.count();
  for (size_t left = axes.size(); left > 0;) {
    const int last = static_cast<int>(axes[--left]);
    while (left > 0 && axes[left - 1] == axes[left] - 1) --left;
    const int first = static_cast<int>(axes[left]);
    Shape shape = x.shape();
    std::fill(shape.begin() + first, shape.begin() + last + 1, 1);
    const Tensor y = left == 0 ? workpiece(context, out, x.dtype()) : context.temporary(x.dtype(), shape);
    const int64_t divisor = kind == mean && left == 0 ? folded : 1;
    visit_wide(x.dtype(), [&]<class T>(T) {
      fold(context, kind, x.data<T>(), y.data<T>(), Around(x.shape(), first, last + 1), divisor);
    });
    x = y;
  }
  convert_elements(context, x, out);
}

Types ArgExtreme::infer(Inputs in) const {
  const Shape shape = without_axes(in[0].shape, {axis}, keep_axis);
  require(in[0].shape[axis] != 0, "axis {} of {} has no element to choose", axis, in[0]);
  return {{DType::i64, shape}};
}

void ArgExtreme::run(const Call& call) const {
  const Tensor x = widened(call.context(), call.input(0));
  const Around around(x.shape(), axis);
  int64_t* out = call.output().data<int64_t>();
  visit_wide(x.dtype(), [&]<class T>(T) {
    if (largest)
      return find_extremes(call.context(), x.data<T>(), out, around, [](T a, T b) { return a > b; });
    find_extremes(call.context(), x.data<T>(), out, around, [](T a, T b) { return a < b; });
  });
}

Value reduce(Reduce::Kind kind, Value x, const Ints& axes, bool keep_axes) {
  return axes.empty() ? x : apply_op(Reduce{kind, sorted_axes(axes, x.rank()), keep_axes}, {x});
}

}  // namespace sampan
