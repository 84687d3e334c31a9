// Choosing, writing and reordering elements.
#include <algorithm>

#include "eager/functions/tables.h"
#include "ops/math/formulas.h"
#include "ops/math/order.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/generate.h"
#include "ops/tensor/index.h"
#include "ops/tensor/rearrange.h"
#include "ops/tensor/updates.h"
#include "ops/tensor/views.h"

namespace sampan::eager {
namespace {

/// `x` expanded to suit `other` along every axis but one.
Value stretched(Value x, Value other, int axis) {
  require(x.rank() == other.rank(), "{} and {} must have the same rank", x.type(), other.type());
  const Value own = shape_of(x);
  const Value is_free = binary(Binary::bitwise_and, binary(Binary::equal, own, 1),
                               binary(Binary::not_equal, x.builder->ints(all_axes(x)), axis));
  return expand(x, where(is_free, shape_of(other), own));
}

Values take_along_axis(const Arguments& a) {
  const int axis = a[2].axis_of(a(0));
  if (!a[3].flag()) return {take_along(a(0), a(1), axis)};
  return {take_along(stretched(a(0), a(1), axis), stretched(a(1), a(0), axis), axis)};
}

Values put_along_axis(const Arguments& a) {
  const int axis = a[3].axis_of(a(0));
  const Value index = a[6].flag() ? stretched(a(1), a(0), axis) : a(1);
  return {merge_along(a(0), index, a[2].operand_as(a(0).dtype()), axis, a[4].word, a[5].flag())};
}

Values rolled(const Arguments& a) {
  const Ints &shifts = a[1].ints, &axes = a[2].ints;
  require(shifts.size() == std::max<size_t>(axes.size(), 1), "the shifts {} do not suit the axes {}", shifts,
          axes);
  if (axes.empty()) return {reshape(roll(flatten(a(0), 0, -1), 0, a.builder().ints(shifts)), shape_of(a(0)))};
  Value x = a(0);
  for (size_t i = 0; i < axes.size(); ++i)
    x = roll(x, wrap_axis(axes[i], x.rank()), a.builder().ints({shifts[i]}));
  return {x};
}

Values unbind(const Arguments& a) {
  const int axis = a[1].axis_of(a(0));
  const int64_t count = a(0).shape()[axis];
  require(count >= 0 && count <= 1 << 20, "axis {} of {} must have a known size of at most 2^20", axis,
          a(0).type());
  Values parts;
  for (int64_t i = 0; i < count; ++i) parts.push_back(pick(a(0), axis, i));
  return parts;
}

Values sorted(const Arguments& a) { return sort(a(0), a[1].axis_or_only(a(0)), a[2].flag()); }

constexpr auto method = Function::method;

constexpr Function table[] = {
    {"gather(x: Tensor, index: Tensor, axis: int = None) -> Tensor",
     "The parts of x that a list names along an axis, the first by default.",
     [](const Arguments& a) {
       return Values{
           gather(a(0), a(1).rank() == 2 ? squeeze(a(1), {1}) : a(1), a[2] ? a[2].axis_of(a(0)) : 0)};
     },
     method},
    {"index_select(x: Tensor, index: Tensor, axis: int = 0) -> Tensor",
     "The parts of x that a list names along an axis.",
     [](const Arguments& a) { return Values{gather(a(0), flatten(a(1), 0, -1), a[2].axis_of(a(0)))}; },
     method},
    {"gather_nd(x: Tensor, index: Tensor) -> Tensor", "x[row[0], row[1], ...] for each row of the index.",
     [](const Arguments& a) { return Values{gather_nd(a(0), a(1))}; }, method},
    {"scatter(x: Tensor, index: Tensor, updates: Tensor, overwrite: bool = True) -> Tensor",
     "x with the named rows replaced by their last update, or else by the sum of their updates.",
     [](const Arguments& a) { return Values{replace_rows(a(0), a(1), a(2), a[3].flag())}; }, method},
    {"scatter_nd_add(x: Tensor, index: Tensor, updates: Tensor) -> Tensor",
     "x with the updates added to the parts that gather_nd would read.",
     [](const Arguments& a) { return Values{scatter_nd(a(0), a(1), a(2), ScatterND::add)}; }, method},
    {"take_along_axis(arr: Tensor, indices: Tensor, axis: int, broadcast: bool = True) -> Tensor",
     "For each index, the element at that place along the axis, and at the index's own along the rest.",
     take_along_axis, method},
    {"put_along_axis(arr: Tensor, indices: Tensor, values: Operand, axis: int, reduce: str = 'assign', "
     "include_self: bool = True, broadcast: bool = True) -> Tensor",
     "Writes where take_along_axis reads. `reduce` is assign, add, mul, amax, amin or mean.", put_along_axis,
     method},
    {"masked_select(x: Tensor, mask: Tensor) -> Tensor", "The elements where the mask is true, as a vector.",
     [](const Arguments& a) { return Values{masked_select(a(0), a(1))}; }, method},
    {"masked_fill(x: Tensor, mask: Tensor, value: Operand) -> Tensor",
     "The value where the mask is true, else x.",
     [](const Arguments& a) {
       return Values{where(cast(a(1), DType::boolean), a[2].operand_as(a(0).dtype()), a(0))};
     },
     Function::in_place},
    {"nonzero(x: Tensor) -> Tensor", "The places of the elements that are not 0, one in each row.",
     [](const Arguments& a) { return Values{nonzero(a(0))}; }, method},
    {"tile(x: Tensor, repeat_times: Sizes) -> Tensor", "x repeated along its last axes.",
     [](const Arguments& a) { return Values{a.session().clone(tile(a(0), a(1)))}; }, method},
    {"flip(x: Tensor, axis: Ints) -> Tensor", "A copy that is reversed along some axes.",
     [](const Arguments& a) { return Values{a.session().clone(flip(a(0), a[1].ints))}; }, method},
    {"roll(x: Tensor, shifts: Ints, axis: Ints = None) -> Tensor",
     "Moves the elements on along some axes, or as one list, and the last round to the front.", rolled,
     method},
    {"tril(x: Tensor, diagonal: int = 0) -> Tensor", "The elements on and below a diagonal. The rest are 0.",
     [](const Arguments& a) { return Values{triangle(a(0), a[1].integer, true)}; }, method},
    {"triu(x: Tensor, diagonal: int = 0) -> Tensor", "The elements on and above a diagonal. The rest are 0.",
     [](const Arguments& a) { return Values{triangle(a(0), a[1].integer, false)}; }, method},
    {"unbind(input: Tensor, axis: int = 0) -> Tensors",
     "A view for each place along an axis, which is dropped.", unbind, Function::view},
    {"topk(x: Tensor, k: Sizes, axis: int = None, largest: bool = True, sorted: bool = True) -> Any",
     "The k largest or smallest elements along an axis, the last by default, best first, and their places.",
     [](const Arguments& a) {
       return top_k(a(0), a(1), a[2] ? a[2].axis_or_only(a(0)) : std::max(a(0).rank() - 1, 0), a[3].flag());
     },
     method},
    {"sort(x: Tensor, axis: int = -1, descending: bool = False, stable: bool = False) -> Tensor",
     "The elements in order along an axis, with NaN as the largest.",
     [](const Arguments& a) { return Values{sorted(a)[0]}; }, method},
    {"argsort(x: Tensor, axis: int = -1, descending: bool = False, stable: bool = False) -> Tensor",
     "The places that would sort x. Equal elements always keep their order.",
     [](const Arguments& a) { return Values{sorted(a)[1]}; }, method},
};

}  // namespace

Functions selection_functions() { return table; }

}  // namespace sampan::eager
