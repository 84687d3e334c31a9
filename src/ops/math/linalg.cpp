#include "ops/math/linalg.h"

#include <algorithm>
#include <cmath>

#include "ops/infer.h"
#include "ops/math/elementwise.h"
#include "ops/math/matmul.h"
#include "ops/tensor/generate.h"
#include "ops/tensor/views.h"
#include "ops/widen.h"

namespace sampan {
namespace {

void require_square(const Type& a) {
  require_float(a, "the matrix");
  require(a.rank() >= 2 && may_equal(a.shape.back(), a.shape[a.rank() - 2]), "{} is not a square matrix", a);
}

// A float64 copy to work in, with its leading axes broadcast to `stack`.
Tensor working_copy(const Context& context, const Tensor& x, Shape stack) {
  stack.push_back(x.shape()[x.rank() - 2]);
  stack.push_back(x.shape().back());
  Tensor copy = context.temporary(DType::f64, stack);
  copy_elements(broadcast_view(converted(context, x, DType::f64), stack), copy);
  return copy;
}

void subtract_scaled(double* row, const double* other, double factor, int64_t count) {
  for (int64_t i = 0; i < count; ++i) row[i] -= factor * other[i];
}

// Makes a [n, n] upper triangular by row operations, which b [n, m] undergoes too. Returns the sign of the
// swaps.
int eliminate(Context& context, double* a, double* b, int64_t n, int64_t m) {
  int sign = 1;
  for (int64_t k = 0; k < n; ++k) {
    if (k % 64 == 63) context.check_interrupt();
    int64_t pivot = k;
    for (int64_t i = k + 1; i < n; ++i)
      pivot = std::abs(a[i * n + k]) > std::abs(a[pivot * n + k]) ? i : pivot;
    if (pivot != k) {
      std::swap_ranges(a + k * n, a + (k + 1) * n, a + pivot * n);
      std::swap_ranges(b + k * m, b + (k + 1) * m, b + pivot * m);
      sign = -sign;
    }
    for (int64_t i = k + 1; i < n && a[k * n + k] != 0; ++i) {
      const double factor = a[i * n + k] / a[k * n + k];
      subtract_scaled(a + i * n + k, a + k * n + k, factor, n - k);
      subtract_scaled(b + i * m, b + k * m, factor, m);
    }
  }
  return sign;
}

}  // namespace

Types Solve::infer(Inputs in) const {
  const Type &a = in[0], &b = in[1];
  require_square(a);
  require(b.dtype == a.dtype && b.rank() >= 2 && may_equal(b.shape[b.rank() - 2], a.shape.back()),
          "a right side of {} does not suit {}", b, a);
  Shape shape = broadcast(batch_of(a.shape), batch_of(b.shape));
  shape.push_back(std::max(a.shape.back(), b.shape[b.rank() - 2]));
  shape.push_back(b.shape.back());
  return {{a.dtype, shape}};
}

void Solve::run(const Call& call) const {
  Context& context = call.context();
  const Shape stack = batch_of(call.output().shape());
  const Tensor left = working_copy(context, call.input(0), stack),
               right = working_copy(context, call.input(1), stack);
  const int64_t n = left.shape().back(), m = right.shape().back();
  for (int64_t item = 0; item < stack.count(); ++item) {
    double *a = left.data<double>() + item * n * n, *b = right.data<double>() + item * n * m;
    eliminate(context, a, b, n, m);
    for (int64_t i = n - 1; i >= 0; --i) {
      require(a[i * n + i] != 0, "the matrix is singular");
      for (int64_t k = i + 1; k < n; ++k) subtract_scaled(b + i * m, b + k * m, a[i * n + k], m);
      for (int64_t j = 0; j < m; ++j) b[i * m + j] /= a[i * n + i];
    }
  }
  convert_elements(context, right, call.output());
}

Types Pivots::infer(Inputs in) const {
  require_square(in[0]);
  return {{DType::f64, without_axes(in[0].shape, {in[0].rank() - 1})}};
}

void Pivots::run(const Call& call) const {
  const Shape stack = batch_of(call.input(0).shape());
  const Tensor matrices = working_copy(call.context(), call.input(0), stack);
  const int64_t n = matrices.shape().back();
  for (int64_t item = 0; item < stack.count(); ++item) {
    double *a = matrices.data<double>() + item * n * n, *out = call.output().data<double>() + item * n;
    const int sign = eliminate(call.context(), a, nullptr, n, 0);
    for (int64_t i = 0; i < n; ++i) out[i] = a[i * n + i];
    out[0] *= sign;
  }
}

Types Cholesky::infer(Inputs in) const {
  require_square(in[0]);
  return {{in[0].dtype, in[0].shape}};
}

void Cholesky::run(const Call& call) const {
  const Shape stack = batch_of(call.input(0).shape());
  const Tensor matrices = working_copy(call.context(), call.input(0), stack);
  const int64_t n = matrices.shape().back();
  for (int64_t item = 0; item < stack.count(); ++item) {
    double* a = matrices.data<double>() + item * n * n;
    for (int64_t i = 0; i < n; ++i) {
      if (i % 64 == 63) call.context().check_interrupt();
      for (int64_t j = 0; j <= i; ++j) {
        double rest = a[i * n + j];
        for (int64_t k = 0; k < j; ++k) rest -= a[i * n + k] * a[j * n + k];
        require(j < i || rest > 0, "the matrix is not positive definite");
        a[i * n + j] = j < i ? rest / a[j * n + j] : std::sqrt(rest);
      }
      std::fill(a + i * n + i + 1, a + (i + 1) * n, 0);
    }
  }
  convert_elements(call.context(), matrices, call.output());
}

Value identity_like(Value a) {
  return cast(binary(Binary::equal, places_along(a, -2), places_along(a, -1)), a.dtype());
}

Value inverse(Value a) { return apply_op(Solve{}, {a, identity_like(a)}); }

Value swap_last_axes(Value x) { return move_axis(x, -1, -2); }

}  // namespace sampan
