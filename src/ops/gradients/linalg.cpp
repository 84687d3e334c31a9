// Gradients of solving, of the determinant and of the Cholesky factor.
#include "ops/math/linalg.h"

#include "ops/gradients/backward.h"
#include "ops/math/elementwise.h"
#include "ops/math/matmul.h"
#include "ops/math/reduce.h"
#include "ops/tensor/rearrange.h"
#include "ops/tensor/views.h"

namespace sampan {
namespace {

Value solve_transposed(Value a, Value b) { return apply_op(Solve{}, {swap_last_axes(a), b}); }

}  // namespace

Kept Solve::keeps(const Backward& b) const { return {1, b.wants(0) ? 1U : 0U}; }

Values Solve::gradient(const Backward& b) const {
  const Value right = solve_transposed(b.in[0], b.gradient());
  return {b.wants(0) ? sum_to(-matmul(right, b.out[0], false, true), b.in[0]) : Value{},
          b.wants(1) ? sum_to(right, b.in[1]) : Value{}};
}

Kept Pivots::keeps(const Backward&) const { return {1, 1}; }

// For a function of the determinant, every pivot times its gradient is the derivative by log |det a|.
Values Pivots::gradient(const Backward& b) const {
  const Value a = b.in[0], factor = reduce(Reduce::mean, b.gradient() * b.out[0], {-1}, true);
  return {swap_last_axes(inverse(a)) * cast(unsqueeze(factor, {-1}), a.dtype())};
}

Kept Cholesky::keeps(const Backward&) const { return {0, 1}; }

// The symmetric part of L^-T P L^-1, where P is the lower triangle of L^T g with its diagonal halved.
Values Cholesky::gradient(const Backward& b) const {
  const Value lower = b.out[0];
  const Value p =
      triangle(matmul(lower, b.gradient(), true, false), 0, true) * (1 - identity_like(lower) * 0.5);
  const Value whole = solve_transposed(lower, swap_last_axes(solve_transposed(lower, p)));
  return {(whole + swap_last_axes(whole)) * 0.5};
}

}  // namespace sampan
