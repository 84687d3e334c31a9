// Ranges, running totals and random integers.
#include "eager/functions/tables.h"
#include "ops/math/formulas.h"
#include "ops/math/order.h"
#include "ops/tensor/generate.h"
#include "ops/tensor/views.h"

namespace sampan::eager {
namespace {

/// Sizes that must be one count, as a 0-d tensor.
Value count_of(const Argument& given, std::string_view what) {
  const Ints known = given.value.type().ints();
  require(known.size() == 1 && (known[0] >= 0 || known[0] == unknown_int),
          "'{}' must be one number, not negative, but is {}", what, known);
  return squeeze(given.value, {0});
}

Values arange(const Arguments& a) {
  bool has_float = false;
  for (int i = 0; i < 3; ++i) has_float |= a[i] && is_float(a(i).dtype());
  const DType dtype = a[3].dtype_or(has_float ? DType::f32 : DType::i64);
  const DType wide = has_float || is_float(dtype) ? DType::f64 : DType::i64;
  const Value first = a[0].operand_as(wide), step = a[2].operand_as(wide);
  return {cast(a[1] ? range(first, a[1].operand_as(wide), step) : range(scalar_like(first, 0), first, step),
               dtype)};
}

Values spaced(const Arguments& a) {
  const DType dtype = a[3].dtype_or(DType::f32);
  return {cast(linspace(a[0].operand_as(dtype), a[1].operand_as(dtype), count_of(a[2], "num")), dtype)};
}

Values eye(const Arguments& a) {
  const Value rows = iota(count_of(a[0], "num_rows")),
              columns = a[1] ? iota(count_of(a[1], "num_columns")) : rows;
  return {cast(binary(Binary::equal, unsqueeze(rows, {1}), columns), a[2].dtype_or(DType::f32))};
}

Values randint(const Arguments& a) {
  const int64_t low = a[1] ? a[0].integer : 0, high = a[1] ? a[1].integer : a[0].integer;
  const uint64_t count = static_cast<uint64_t>(high) - static_cast<uint64_t>(low);
  require(low < high && count <= uint64_t{1} << 53, "there must be 1 to 2^53 integers from {} to below {}",
          low, high);
  const Value shares = a.session().random(a(2), DType::f64);
  const Value steps = cast(shares * static_cast<double>(count), DType::i64);
  return {cast(steps + squeeze(a.builder().ints({low}), {0}), a[3].dtype_or(DType::i64))};
}

template <Cumulate::Kind kind>
Values running(const Arguments& a) {
  const DType own = a(0).dtype(), wide = kind == Cumulate::log_sum_exp ? DType::f32 : DType::i64;
  const bool keeps_dtype = is_float(own) || (kind == Cumulate::product && is_integer(own));
  const Value x = cast(a[1] ? a(0) : flatten(a(0), 0, -1), a[2].dtype_or(keeps_dtype ? own : wide));
  return {cumulate(kind, x, a[1].axis_or_only(x))};
}

template <Cumulate::Kind kind>
Values best_so_far(const Arguments& a) {
  const Value x = a[1] ? a(0) : flatten(a(0), 0, -1);
  const Values found = running_extreme(kind, x, a[1].axis_or_only(x));
  return {found[0], cast(found[1], a[2].dtype)};
}

constexpr auto method = Function::method;

constexpr Function table[] = {
    {"arange(start: Operand = 0, end: Operand = None, step: Operand = 1, dtype: DType = None) -> Tensor",
     "The numbers from start to below end, or from 0 to below start.", arange},
    {"linspace(start: Operand, stop: Operand, num: Sizes, dtype: DType = None) -> Tensor",
     "Evenly spaced numbers, both ends included.", spaced},
    {"eye(num_rows: Sizes, num_columns: Sizes = None, dtype: DType = None) -> Tensor",
     "Ones on the diagonal, and zeros elsewhere.", eye},
    {"randint(low: int = 0, high: int = None, shape: Sizes = [1], dtype: DType = None) -> Tensor",
     "Random integers from low to below high, or from 0 to below low.", randint},
    {"cumsum(x: Tensor, axis: int = None, dtype: DType = None) -> Tensor",
     "Running sums along an axis, or of all elements.", running<Cumulate::sum>, method},
    {"cumprod(x: Tensor, dim: int = None, *, dtype: DType = None) -> Tensor",
     "Running products along an axis, or of all elements.", running<Cumulate::product>, method},
    {"cummax(x: Tensor, axis: int = None, dtype: DType = 'int64') -> Any",
     "The largest element so far, and the last place that holds it.", best_so_far<Cumulate::max>, method},
    {"cummin(x: Tensor, axis: int = None, dtype: DType = 'int64') -> Any",
     "The smallest element so far, and the last place that holds it.", best_so_far<Cumulate::min>, method},
    {"logcumsumexp(x: Tensor, axis: int = None, dtype: DType = None) -> Tensor",
     "log(cumsum(exp(x))), without overflow.", running<Cumulate::log_sum_exp>, method},
};

}  // namespace

Functions series_functions() { return table; }

}  // namespace sampan::eager
