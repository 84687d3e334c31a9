// Norms, variances and other summaries that are formulas in the basic reductions.
#include "formats/translate.h"
#include "ops/infer.h"
#include "ops/math/formulas.h"
#include "ops/math/reduce.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/views.h"

namespace sampan::formats {
namespace {

// All of them if none is named.
Ints axes_of(const Site& op, Value x, const Ints& fallback = {}) {
  const Ints axes = op.ints("axis", fallback);
  return op.flag("reduce_all") || axes.empty() || x.rank() == 0 ? all_axes(x) : sorted_axes(axes, x.rank());
}

Value sum_of_all(Value x) { return reduce(Reduce::sum, x, all_axes(x), false); }

void translate_p_norm(Site& op) {
  const Value x = op.input("x");
  op.set(vector_norm(x, op.number("porder", 2), axes_of(op, x, {-1}), op.flag("keepdim")));
}

// Paddle ignores `out_dtype` here.
void translate_frobenius_norm(Site& op) {
  const Value x = op.input("x");
  op.set(vector_norm(x, 2, axes_of(op, x), op.flag("keep_dim")));
}

void translate_dist(Site& op) {
  const Value difference = op.input("x") - op.input("y");
  op.set(vector_norm(difference, op.number("p", 2), all_axes(difference), false));
}

void translate_l1_norm(Site& op) { op.set(sum_of_all(unary(Unary::abs, op.input("x")))); }

void translate_squared_l2_norm(Site& op) {
  op.set(unsqueeze(sum_of_all(unary(Unary::square, op.input("x"))), {0}));
}

void translate_l2_normalize(Site& op) {
  const Value x = op.input("x");
  const Value squares = reduce(Reduce::sum, unary(Unary::square, x), {op.integer("axis", 1)}, true);
  const Value length = unary(Unary::sqrt, squares + op.number("epsilon", 1e-10));
  op.set(0, x / length);
  op.set(1, length);
}

Value shrunk(Value x, Value norm, double most) {
  return x * where(binary(Binary::greater, norm, most), scalar_like(x, most) / norm, 1);
}

void translate_clip_by_norm(Site& op) {
  const Value x = op.input("x");
  op.set(shrunk(x, vector_norm(x, 2, all_axes(x), false), op.number("max_norm")));
}

void translate_renorm(Site& op) {
  const Value x = op.input("x");
  Ints others = all_axes(x);
  others.erase(others.begin() + wrap_axis(op.integer("axis"), x.rank()));
  op.set(shrunk(x, vector_norm(x, op.number("p"), others, true), op.number("max_norm")));
}

void translate_cos_sim(Site& op) {
  const Value x = flatten(op.input("x"), 1, -1), y = flatten(op.input("y"), 1, -1);
  const Value x_length = vector_norm(x, 2, {1}, true), y_length = vector_norm(y, 2, {1}, true);
  op.set(0, reduce(Reduce::sum, x * y, {1}, true) / (x_length * y_length));
  op.set(1, x_length);
  op.set(2, y_length);
}

void translate_logsumexp(Site& op) {
  const Value x = op.input("x");
  op.set(log_sum_exp(x, axes_of(op, x), op.flag("keepdim")));
}

void translate_nansum(Site& op) {
  const Value x = op.input("x");
  const DType dtype = op.dtype("dtype", is_float(x.dtype()) ? x.dtype() : DType::i64);
  op.set(reduce(Reduce::sum, cast(where(is_nan(x), 0, x), dtype), axes_of(op, x), op.flag("keepdim")));
}

void translate_variance(Site& op) {
  const Value x = op.input("x");
  const double correction = op.number("correction", op.flag("unbiased") ? 1 : 0);
  const Value spread = variance(x, axes_of(op, x), correction, op.flag("keepdim"));
  op.set(op.type() == "std" ? unary(Unary::sqrt, spread) : spread);
}

void translate_rms_norm(Site& op) {
  const Value x = op.input("x"), scale = op.optional("scale");
  const auto count = static_cast<int64_t>(op.ints("normalized_shape", {0}).size());
  require(count <= x.rank(), "{} does not have {} axes to normalize", x.type(), count);
  Ints axes = all_axes(x);
  axes.erase(axes.begin(), axes.end() - count);
  const Value y = x * unary(Unary::rsqrt, reduce(Reduce::mean, unary(Unary::square, x), axes, true) +
                                              op.number("epsilon", 1e-5));
  op.set(scale ? y * scale : y);
}

Value count_of(Value x) { return count_along(x, all_axes(x)); }

void translate_numel(Site& op) { op.set(count_of(op.input("x"))); }

void translate_is_empty(Site& op) { op.set(binary(Binary::equal, count_of(op.input("x")), 0)); }

// Tensors of two shapes are unequal, not an error, so only as many elements as both have are compared.
void translate_equal_all(Site& op) {
  const Value x = op.input("x"), y = op.input("y");
  if (x.rank() != y.rank()) return op.set(op.graph().scalar(DType::boolean, 0));
  const Value ends = unsqueeze(binary(Binary::minimum, count_of(x), count_of(y)), {0});
  const auto head = [&](Value v) {
    return apply_op(Slice{{0}}, {flatten(v, 0, -1), op.graph().ints({0}), ends});
  };
  const Value same =
      concat({binary(Binary::equal, shape_of(x), shape_of(y)), binary(Binary::equal, head(x), head(y))}, 0);
  op.set(reduce(Reduce::min, same, {0}, false));
}

}  // namespace

Rules statistics_rules() {
  return {
      {"p_norm", "p_norm", "x=X ; reduce_all=asvector epsilon", translate_p_norm},
      {"frobenius_norm", "frobenius_norm", "x=X axis=dim ; in_dtype out_dtype", translate_frobenius_norm},
      {"dist", "dist", "x=X y=Y", translate_dist},
      {"l1_norm", "l1_norm", "x=X", translate_l1_norm},
      {"squared_l2_norm", "squared_l2_norm", "x=X", translate_squared_l2_norm},
      {"norm", "norm", "x=X -> Out Norm", translate_l2_normalize},
      {"clip_by_norm", "clip_by_norm", "x=X", translate_clip_by_norm},
      {"renorm", "renorm", "x=X", translate_renorm},
      {"cos_sim", "", "x=X y=Y -> Out XNorm YNorm", translate_cos_sim},
      {"logsumexp", "logsumexp", "x=X axis", translate_logsumexp},
      {"", "nansum", "x", translate_nansum},
      {"", "var std variance", "x", translate_variance},
      {"", "rms_norm", "x scale", translate_rms_norm},
      {"size", "numel", "x=Input", translate_numel},
      {"is_empty", "is_empty", "x=X", translate_is_empty},
      {"equal_all", "equal_all", "x=X y=Y", translate_equal_all},
  };
}

}  // namespace sampan::formats
