// Sums, means, extremes and the places of extremes, along axes.
#include "formats/translate.h"
#include "ops/math/formulas.h"
#include "ops/math/reduce.h"
#include "ops/tensor/views.h"

namespace sampan::formats {
namespace {

Value reduced(const Site& op, Value x) {
  const Ints axes =
      op.flag("reduce_all") ? Ints{} : op.ints("axes", op.type().starts_with("reduce_") ? Ints{0} : Ints{});
  const bool keep = op.flag("keepdim");
  if (x.rank() == 0) return x;
  return reduce(op.variant<Reduce::Kind>(), x, axes.empty() ? all_axes(x) : axes, keep);
}

void translate_reduce(Site& op) {
  const Value x = op.input("x");
  op.set(reduced(op, cast(x, op.dtype("dtype", x.dtype()))));
}

void translate_sum(Site& op) {
  const Value x = op.input("x");
  DType dtype = x.dtype();
  if (dtype == DType::boolean || dtype == DType::i32) {
    // Sums of int32 were int32 in early releases, whose files declare them so.
    const std::optional<Type> declared = op.declared();
    dtype = dtype == DType::i32 && declared && declared->dtype == DType::i32 ? DType::i32 : DType::i64;
  }
  op.set(reduced(op, cast(x, op.dtype("dtype", dtype))));
}

void translate_logical(Site& op) { op.set(reduced(op, cast(op.input("x"), DType::boolean))); }

void translate_arg_extreme(Site& op) {
  const Value x = op.input("x");
  const bool keep = op.flag("keepdims"), largest = op.variant<bool>();
  Value places;
  if (op.flag("flatten") || x.rank() == 0) {
    places = apply_op(ArgExtreme{0, largest}, {reshape(x, Ints{-1})});
    if (keep) places = reshape(places, Ints(x.rank(), 1));
  } else {
    places = apply_op(ArgExtreme{wrap_axis(op.integer("axis"), x.rank()), largest, keep}, {x});
  }
  op.set(cast(places, op.dtype("dtype", DType::i64)));
}

}  // namespace

Rules reduction_rules() {
  constexpr std::string_view folding =
      "x=X axes=AxisTensor|AxisTensorList|dim|dims|axis ; keepdim=keep_dim dtype=out_dtype in_dtype";
  return {
      {"reduce_sum", "sum", folding, translate_sum, Reduce::sum},
      {"reduce_mean mean", "mean mean_all", folding, translate_reduce, Reduce::mean},
      {"reduce_max reduce_amax", "max amax", folding, translate_reduce, Reduce::max},
      {"reduce_min reduce_amin", "min amin", folding, translate_reduce, Reduce::min},
      {"reduce_prod", "prod", folding, translate_reduce, Reduce::product},
      {"reduce_any", "any", folding, translate_logical, Reduce::max},
      {"reduce_all", "all", folding, translate_logical, Reduce::min},
      {"arg_max", "argmax", "x=X axis", translate_arg_extreme, true},
      {"arg_min", "argmin", "x=X axis", translate_arg_extreme, false},
  };
}

}  // namespace sampan::formats
