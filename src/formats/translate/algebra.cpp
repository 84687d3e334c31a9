// Products beyond the plain one, and linear systems.
#include "formats/translate.h"
#include "ops/math/einsum.h"
#include "ops/math/formulas.h"
#include "ops/math/linalg.h"
#include "ops/math/matmul.h"
#include "ops/math/reduce.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/index.h"
#include "ops/tensor/rearrange.h"
#include "ops/tensor/views.h"

namespace sampan::formats {
namespace {

Value times(Value x, double factor) { return factor == 1 ? x : x * factor; }

void translate_einsum(Site& op) { op.set(einsum(op.string("equation"), op.list("x"))); }

void translate_addmm(Site& op) {
  op.set(times(matmul(op.input("x"), op.input("y")), op.number("alpha", 1)) +
         times(op.input("input"), op.number("beta", 1)));
}

void translate_linear(Site& op) {
  const Value y = matmul(op.input("x"), op.input("weight"), false, op.flag("transpose_weight"));
  op.set(op.has("bias") ? y + op.input("bias") : y);
}

void translate_dot(Site& op) { op.set(reduce(Reduce::sum, op.input("x") * op.input("y"), {-1}, false)); }

void translate_mv(Site& op) { op.set(matmul(op.input("x"), op.input("y"))); }

void translate_multi_dot(Site& op) {
  Value product;
  for (const Value factor : op.list("x")) product = product ? matmul(product, factor) : factor;
  require(static_cast<bool>(product), "there is nothing to multiply");
  op.set(product);
}

void translate_bilinear(Site& op) {
  const Value y = einsum("bi,oij,bj->bo", {op.input("x"), op.input("weight"), op.input("y")});
  op.set(op.has("bias") ? y + op.input("bias") : y);
}

void translate_kron(Site& op) {
  const int rank = std::max(op.input("x").rank(), op.input("y").rank());
  Value x = raise_rank(op.input("x"), rank), y = raise_rank(op.input("y"), rank);
  const Value x_sizes = shape_of(x), y_sizes = shape_of(y);
  for (int axis = 0; axis < rank; ++axis) x = repeat_each(x, axis, slice(y_sizes, 0, axis, axis + 1));
  op.set(x * tile(y, x_sizes));
}

void translate_cross(Site& op) {
  constexpr int64_t first_of_size_three = 9;  // Paddle's mark for an axis that was not given.
  const Value x = op.input("x"), y = op.input("y");
  int64_t given = op.integer("axis", first_of_size_three);
  const Shape shape = op.declared().value_or(x.type()).shape;
  for (int a = 0; given == first_of_size_three && a < shape.rank(); ++a) given = shape[a] == 3 ? a : given;
  require(given != first_of_size_three, "{} has no axis of size 3", shape);
  const int axis = wrap_axis(given, x.rank());
  const auto turned = [&](Value v, const Ints& order) {
    return gather(unflatten(v, axis, {op.graph().ints({3})}), op.graph().ints(order), axis);
  };
  op.set(turned(x, {1, 2, 0}) * turned(y, {2, 0, 1}) - turned(x, {2, 0, 1}) * turned(y, {1, 2, 0}));
}

void translate_inverse(Site& op) { op.set(inverse(op.input("x"))); }

void translate_matrix_power(Site& op) {
  const int64_t n = op.integer("n");
  Value base = n < 0 ? inverse(op.input("x")) : op.input("x"), result;
  for (int64_t rest = n; rest != 0; rest /= 2, base = matmul(base, base)) {
    if (rest % 2 != 0) result = result ? matmul(result, base) : base;
  }
  op.set(result ? result : expand(identity_like(base), shape_of(base)));
}

Value solve(Value a, Value b) { return apply_op(Solve{}, {a, b}); }

// As in NumPy 1, a right side with one axis fewer is a stack of vectors, unless its shape rules that out. The
// file declares the result as if it were a matrix, which is square for vectors.
void translate_solve(Site& op) {
  const Value a = op.input("x"), b = op.input("y");
  const Shape shape = op.declared().value_or(Type{}).shape;
  const bool is_square =
      shape.rank() != a.rank() || shape.rank() < 2 || may_equal(shape.back(), shape[shape.rank() - 2]);
  const bool vectors = b.rank() == 1 || (b.rank() == a.rank() - 1 && is_square);
  op.set(vectors ? squeeze(solve(a, unsqueeze(b, {-1})), {-1}) : solve(a, b));
}

void translate_triangular_solve(Site& op) {
  const bool lower = !op.flag("upper", true), unit = op.flag("unitriangular");
  Value a = triangle(op.input("x"), unit ? (lower ? -1 : 1) : 0, lower);
  if (unit) a = a + identity_like(a);
  op.set(solve(op.flag("transpose") ? swap_last_axes(a) : a, op.input("y")));
}

void translate_cholesky(Site& op) {
  const auto turned = [upper = op.flag("upper")](Value x) { return upper ? swap_last_axes(x) : x; };
  op.set(turned(apply_op(Cholesky{}, {turned(op.input("x"))})));
}

void translate_cholesky_solve(Site& op) {
  const Value lower = triangle(op.flag("upper") ? swap_last_axes(op.input("y")) : op.input("y"), 0, true);
  op.set(solve(swap_last_axes(lower), solve(lower, op.input("x"))));
}

void translate_det(Site& op) {
  const Value x = op.input("x");
  op.set(cast(reduce(Reduce::product, apply_op(Pivots{}, {x}), {-1}, false), x.dtype()));
}

void translate_slogdet(Site& op) {
  const Value x = op.input("x"), pivots = apply_op(Pivots{}, {x});
  const Value sign = cast(reduce(Reduce::product, unary(Unary::sign, pivots), {-1}, false), x.dtype());
  const Value size =
      cast(reduce(Reduce::sum, unary(Unary::log, unary(Unary::abs, pivots)), {-1}, false), x.dtype());
  if (op.type() != "slogdet_v2") return op.set(stack({sign, size}, 0));
  op.set(0, sign);
  op.set(1, size);
}

// The weight over its largest singular value, which is estimated by power iteration from u and v.
void translate_spectral_norm(Site& op) {
  const int64_t rounds = op.integer("power_iters", 1);
  require<UnsupportedError>(rounds <= 1000, "{} power iterations are more than the limit of 1000", rounds);
  const Value weight = op.input("weight");
  const Value matrix = flatten(move_axis(weight, wrap_axis(op.integer("dim", 0), weight.rank()), 0), 1, -1);
  const auto unit = [eps = op.number("eps", 1e-12)](Value x) {
    return x / (vector_norm(x, 2, {0}, false) + eps);
  };
  Value u = flatten(op.input("u"), 0, -1), v = flatten(op.input("v"), 0, -1);
  for (int64_t i = 0; i < rounds; ++i) {
    v = unit(matmul(u, matrix));
    u = unit(matmul(matrix, v));
  }
  op.set(weight / matmul(u, matmul(matrix, v)));
}

}  // namespace

Rules algebra_rules() {
  return {
      {"einsum", "einsum", "x=Operands", translate_einsum},
      {"addmm", "addmm baddbmm", "input=Input x=X y=Y ; alpha=Alpha beta=Beta", translate_addmm},
      {"", "linear_v2", "x weight bias", translate_linear},
      {"dot", "dot", "x=X y=Y", translate_dot},
      {"mv", "mv", "x=X y=Vec", translate_mv},
      {"multi_dot", "multi_dot", "x=X", translate_multi_dot},
      {"bilinear_tensor_product", "bilinear", "x=X y=Y weight=Weight bias=Bias", translate_bilinear},
      {"kron", "kron", "x=X y=Y", translate_kron},
      {"cross", "cross", "x=X y=Y ; axis=dim", translate_cross},
      {"inverse", "inverse", "x=Input -> Output", translate_inverse},
      {"matrix_power", "matrix_power", "x=X", translate_matrix_power},
      {"solve", "solve", "x=X y=Y", translate_solve},
      {"triangular_solve", "triangular_solve", "x=X y=Y", translate_triangular_solve},
      {"cholesky", "cholesky", "x=X", translate_cholesky},
      {"cholesky_solve", "cholesky_solve", "x=X y=Y", translate_cholesky_solve},
      {"determinant", "det", "x=Input", translate_det},
      {"slogdeterminant", "slogdet slogdet_v2", "x=Input", translate_slogdet},
      {"spectral_norm", "spectral_norm", "weight=Weight u=U v=V", translate_spectral_norm},
  };
}

}  // namespace sampan::formats
