// Norms, variances, tests of numbers, and linear algebra.
#include <cmath>

#include "eager/functions/tables.h"
#include "ops/infer.h"
#include "ops/math/einsum.h"
#include "ops/math/formulas.h"
#include "ops/math/linalg.h"
#include "ops/math/matmul.h"
#include "ops/math/reduce.h"
#include "ops/tensor/views.h"

namespace sampan::eager {
namespace {

/// No axes, or None, are all of them.
Ints axes_of(const Argument& axis, Value x) {
  return axis.ints.empty() || x.rank() == 0 ? all_axes(x) : sorted_axes(axis.ints, x.rank());
}

Value variance_of(const Arguments& a) {
  return variance(as_float(a(0)), axes_of(a[1], a(0)), a[2].flag() ? 1 : 0, a[3].flag());
}

/// With the axes kept. Where all elements are 0, the gradient is 0, not the root's 0 times infinity.
Value length(Value x, double p, const Ints& axes) {
  if (p <= 0 || p == 1 || std::isinf(p)) return vector_norm(x, p, axes, true);
  const Value has_length = reduce(Reduce::max, cast(x, DType::boolean), axes, true);
  return where(has_length, vector_norm(where(has_length, x, 1), p, axes, true), 0);
}

Values norm(const Arguments& a) {
  const Value x = as_float(a(0));
  const Ints axes = axes_of(a[2], x), &named = a[2].ints;
  const double p = a[1] ? a[1].number : 2;
  require(named.size() <= 2, "'axis' must be one axis or two, not {}", named);
  Value y;
  if (named.size() == 2) {
    require<UnsupportedError>(std::abs(p) == 1 || std::isinf(p),
                              "a matrix norm takes a 'p' of 1, -1, inf or -inf, not {}", p);
    const int summed = std::isinf(p) ? 1 : 0;
    y = reduce(p > 0 ? Reduce::max : Reduce::min, length(x, 1, {named[summed]}), {named[1 - summed]}, true);
  } else {
    y = length(x, p, axes);
  }
  return {a[3].flag() ? y : squeeze(y, axes)};
}

Values solve(const Arguments& a) {
  const bool are_vectors = a(1).rank() == 1 || (a(1).rank() == a(0).rank() - 1 &&
                                                std::equal(a(1).shape().begin(), a(1).shape().end(),
                                                           a(0).shape().begin(), may_equal));
  if (!are_vectors) return apply_all(Solve{}, {a(0), a(1)});
  return {squeeze(apply_op(Solve{}, {a(0), unsqueeze(a(1), {-1})}), {-1})};
}

constexpr auto method = Function::method;

constexpr Function table[] = {
    {"var(x: Tensor, axis: Ints = None, unbiased: bool = True, keepdim: bool = False) -> Tensor",
     "The variance along some axes, or all.", [](const Arguments& a) { return Values{variance_of(a)}; },
     method},
    {"std(x: Tensor, axis: Ints = None, unbiased: bool = True, keepdim: bool = False) -> Tensor",
     "The standard deviation along some axes, or all.",
     [](const Arguments& a) { return Values{unary(Unary::sqrt, variance_of(a))}; }, method},
    {"logsumexp(x: Tensor, axis: Ints = None, keepdim: bool = False) -> Tensor",
     "log(sum(exp(x))), without overflow.",
     [](const Arguments& a) { return Values{log_sum_exp(as_float(a(0)), axes_of(a[1], a(0)), a[2].flag())}; },
     method},
    {"norm(x: Tensor, p: float = None, axis: Ints = None, keepdim: bool = False) -> Tensor",
     "The p-norm along an axis or of all elements, where None is 2, or the 1- or inf-norm of matrices.", norm,
     method},
    {"normalize(x: Tensor, p: float = 2.0, axis: int = 1, epsilon: float = 1e-12) -> Tensor",
     "x over its p-norm along an axis, or over epsilon if that is more.",
     [](const Arguments& a) {
       return Values{a(0) / binary(Binary::maximum, length(a(0), a[1].number, {a[2].integer}), a[3].number)};
     }},
    {"isnan(x: Tensor) -> Tensor", "Whether x is NaN.",
     [](const Arguments& a) { return Values{is_nan(a(0))}; }, method},
    {"isinf(x: Tensor) -> Tensor", "Whether x is infinite.",
     [](const Arguments& a) { return Values{is_infinite(a(0))}; }, method},
    {"isfinite(x: Tensor) -> Tensor", "Whether x is neither infinite nor NaN.",
     [](const Arguments& a) { return Values{is_finite(a(0))}; }, method},

    {"bmm(x: Tensor, y: Tensor) -> Tensor", "The products of two batches of matrices.",
     [](const Arguments& a) {
       require_rank(a(0).type(), 3, "'x'");
       require_rank(a(1).type(), 3, "'y'");
       return Values{matmul(a(0), a(1), false, false)};
     },
     method},
    {"einsum(equation: str, *operands: Tensors) -> Tensor", "Sums of products, in NumPy's notation.",
     [](const Arguments& a) {
       require(!a[1].values.empty(), "it needs an operand at least");
       return Values{einsum(a[0].word, a[1].values)};
     }},
    {"inverse(x: Tensor) -> Tensor", "The inverse of each square matrix.",
     [](const Arguments& a) { return Values{inverse(a(0))}; }, method},
    {"solve(x: Tensor, y: Tensor) -> Tensor", "The z for which x @ z is y.", solve},
    {"det(x: Tensor) -> Tensor", "The determinant of each square matrix.",
     [](const Arguments& a) {
       return Values{cast(reduce(Reduce::product, apply_op(Pivots{}, {a(0)}), {-1}, false), a(0).dtype())};
     }},
    {"cholesky(x: Tensor, upper: bool = False) -> Tensor",
     "The lower triangular L for which L @ L.T is x, or its transpose.",
     [](const Arguments& a) {
       const Value lower = apply_op(Cholesky{}, {a(0)});
       return Values{a[1].flag() ? swap_last_axes(lower) : lower};
     },
     method},
};

}  // namespace

Functions statistic_functions() { return table; }

}  // namespace sampan::eager
