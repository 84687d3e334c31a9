// Sorting, selecting by rank, running totals and distinct elements.
#include "formats/translate.h"
#include "ops/infer.h"
#include "ops/math/formulas.h"
#include "ops/math/order.h"
#include "ops/math/reduce.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/generate.h"
#include "ops/tensor/index.h"
#include "ops/tensor/rearrange.h"
#include "ops/tensor/views.h"

namespace sampan::formats {
namespace {

// A 0-d tensor counts as having one axis.
int axis_of(const Site& op, Value x) { return wrap_axis(op.integer("axis", -1), std::max(x.rank(), 1)); }

void set_both(Site& op, const Values& results) {
  op.set(0, results[0]);
  op.set(1, results[1]);
}

// For results that have one element along `axis`.
void set_chosen(Site& op, Value x, int axis, const Values& results) {
  const bool keeps = op.flag("keepdim") && x.rank() > 0;
  for (const int i : {0, 1}) op.set(i, keeps ? results[i] : squeeze(results[i], {axis}));
}

void translate_top_k(Site& op) {
  const Value x = op.input("x");
  set_both(op, top_k(x, op.scalar_value("k", DType::i64, 1), axis_of(op, x), op.flag("largest", true)));
}

void translate_argsort(Site& op) {
  const Value x = op.input("x");
  set_both(op, sort(x, axis_of(op, x), op.flag("descending")));
}

void translate_kthvalue(Site& op) {
  const Value x = op.input("x");
  const int axis = axis_of(op, x);
  const int64_t k = op.integer("k", 1);
  require(k >= 1, "k must be positive, but is {}", k);
  const Values least = top_k(raise_rank(x, 1), op.graph().ints({k}), axis, false);
  set_chosen(op, x, axis, {slice(least[0], axis, k - 1, k), slice(least[1], axis, k - 1, k)});
}

// The smallest of the most frequent elements, and the last place that it has.
void translate_mode(Site& op) {
  const Value x = op.input("x");
  const int axis = axis_of(op, x);
  const Values sorted = sort(raise_rank(x, 1), axis, false);
  const Value places = places_along(sorted[0], axis);
  const Value is_new = binary(Binary::not_equal, sorted[0], roll(sorted[0], axis, op.graph().ints({1})));
  const Value run_lengths = places - cumulate(Cumulate::max, where(is_new, places, 0), axis);
  const Value best = apply_op(ArgExtreme{axis, true, true}, {run_lengths});
  set_chosen(op, x, axis, {take_along(sorted[0], best, axis), take_along(sorted[1], best, axis)});
}

enum Nans : uint8_t { spread_nans, skip_nans };

void translate_median(Site& op) {
  Value x = op.input("x");
  const Ints axes = op.has("axis") && x.rank() > 0 ? sorted_axes(op.ints("axis"), x.rank()) : all_axes(x);
  const auto count = static_cast<int>(axes.size());
  for (int i = 0; i < count; ++i) x = move_axis(x, static_cast<int>(axes[i]) - i, -1);
  const Values sorted = sort(flatten(x, -std::max(count, 1), -1), -1, false);
  const Value nans = reduce(Reduce::sum, cast(is_nan(sorted[0]), DType::i64), {-1}, true);
  const Value numbers = size_along(sorted[0], -1) - nans;
  Value low = (numbers - 1) / 2, high = numbers / 2;
  if (op.variant<Nans>() == spread_nans) {
    low = where(cast(nans, DType::boolean), numbers, low);
    high = where(cast(nans, DType::boolean), numbers, high);
  }
  const auto at = [&](int which, Value place) {
    const Value chosen = squeeze(take_along(sorted[which], place, -1), {-1});
    return op.flag("keepdim", true) ? unsqueeze(chosen, axes) : chosen;
  };
  if (op.choice("mode", {"avg", "min"}) == 1) return set_both(op, {at(0, low), at(1, low)});
  op.set(as_float(at(0, low)) * 0.5 + as_float(at(0, high)) * 0.5);
}

void translate_cumulate(Site& op) {
  const Value x = op.flag("flatten") ? flatten(op.input("x"), 0, -1) : op.input("x");
  const int axis = axis_of(op, x);
  const Ints backwards = op.flag("reverse") ? Ints{axis} : Ints{};
  op.set(flip(cumulate(op.variant<Cumulate::Kind>(), flip(x, backwards), axis, op.flag("exclusive")),
              backwards));
}

void translate_running_extreme(Site& op) {
  const Value x = op.input("x");
  const Values found = running_extreme(op.variant<Cumulate::Kind>(), x, axis_of(op, x));
  set_both(op, {found[0], cast(found[1], op.dtype("dtype", DType::i64))});
}

struct Distinct {
  Value elements, firsts, inverse, counts;
};

Distinct distinct(const Site& op, GroupRows::Order order) {
  const Value x = op.has("axis") ? op.input("x") : flatten(op.input("x"), 0, -1);
  const int axis = op.has("axis") ? axis_of(op, x) : 0;
  const Values groups = apply_all(GroupRows{order}, {move_axis(x, axis, 0)});
  const DType dtype = op.dtype("dtype", DType::i64);
  return {gather(x, groups[0], axis), cast(groups[0], dtype), cast(groups[1], dtype), cast(groups[2], dtype)};
}

void translate_unique(Site& op) {
  const bool sorts = op.flag("is_sorted") || !op.is_legacy();
  const Distinct found = distinct(op, sorts ? GroupRows::ascending : GroupRows::first_seen);
  set_both(op, {found.elements, found.firsts});
  op.set(2, found.inverse);
  op.set(3, found.counts);
}

void translate_unique_with_counts(Site& op) {
  const Distinct found = distinct(op, op.variant<GroupRows::Order>());
  set_both(op, {found.elements, found.inverse});
  op.set(2, found.counts);
}

void translate_searchsorted(Site& op) {
  Value sorted = op.input("sorted"), values = op.input("values");
  if (sorted.dtype() != values.dtype()) {
    const DType common = is_float(sorted.dtype()) || is_float(values.dtype()) ? DType::f64 : DType::i64;
    sorted = cast(sorted, common);
    values = cast(values, common);
  }
  const Value places = apply_op(SearchSorted{op.flag("right")}, {sorted, values});
  op.set(op.flag("out_int32") ? cast(places, DType::i32) : places);
}

}  // namespace

Rules ordering_rules() {
  return {
      {"top_k top_k_v2", "topk", "x=X k=K ; sorted -> Out Indices", translate_top_k},
      {"argsort", "argsort", "x=X ; stable -> Out Indices", translate_argsort},
      {"kthvalue", "kthvalue", "x=X -> Out Indices", translate_kthvalue},
      {"mode", "mode", "x=X -> Out Indices", translate_mode},
      {"", "median", "x", translate_median, spread_nans},
      {"nanmedian", "nanmedian", "x=X", translate_median, skip_nans},
      {"cumsum", "cumsum", "x=X axis", translate_cumulate, Cumulate::sum},
      {"cumprod", "cumprod", "x=X ; axis=dim", translate_cumulate, Cumulate::product},
      {"logcumsumexp", "logcumsumexp", "x=X", translate_cumulate, Cumulate::log_sum_exp},
      {"cummax", "cummax", "x -> out indices", translate_running_extreme, Cumulate::max},
      {"cummin", "cummin", "x -> out indices", translate_running_extreme, Cumulate::min},
      {"unique", "unique", "x=X ; return_index return_inverse return_counts -> Out Indices Index Counts",
       translate_unique},
      {"unique_with_counts", "", "x=X -> Out Index Count", translate_unique_with_counts,
       GroupRows::first_seen},
      {"unique_consecutive", "unique_consecutive", "x=X ; return_inverse return_counts -> Out Index Counts",
       translate_unique_with_counts, GroupRows::runs},
      {"searchsorted", "searchsorted", "sorted=SortedSequence values=Values", translate_searchsorted},
  };
}

}  // namespace sampan::formats
