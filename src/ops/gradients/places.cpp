// Gradients of ops that read or write at places that are data, or that they find themselves.
#include "ops/gradients/backward.h"
#include "ops/math/formulas.h"
#include "ops/math/order.h"
#include "ops/nn/pool.h"
#include "ops/tensor/generate.h"
#include "ops/tensor/index.h"
#include "ops/tensor/rearrange.h"
#include "ops/tensor/views.h"

namespace sampan {
namespace {

Value put_back(Value g, Value places, int axis, Value like) {
  return put_along(zeros_like(like), places, g, axis, ScatterND::add);
}

/// For a pool whose second output has the places. That of an empty window is -1.
Values to_largest_cells(const Backward& b) {
  const Value x = b.in[0], places = flatten(b.out[1], 1, -2);
  if (x.shape().count() == 0) return {zeros_like(x)};
  const Value g = where(binary(Binary::less, places, 0), 0, flatten(b.gradient(), 1, -2));
  const Shape& map = x.shape();
  const Value zeros =
      expand(scalar_like(x, 0), x.builder->ints({map[0], map.count(1, map.rank() - 1), map.back()}));
  return {reshape_like(put_back(g, places, 1, zeros), x)};
}

/// For each row of an index into x, whether no later row names the same part. It broadcasts with the parts.
Value is_last_writer(Value x, Value index) {
  Builder& builder = *x.builder;
  const int depth = static_cast<int>(index.shape().back());
  Ints rows(index.shape().begin(), index.shape().end() - 1);
  const Value turns = reshape(iota(builder.ints({index.shape().count(0, index.rank() - 1)})), rows);
  const Value board =
      expand(scalar_like(turns, 0), builder.ints({x.shape().begin(), x.shape().begin() + depth}));
  const Value last = gather_nd(scatter_nd(board, index, turns, ScatterND::assign), index);
  rows.resize(rows.size() + x.rank() - depth, 1);
  return reshape(binary(Binary::equal, last, turns), rows);
}

Value from_the_end(Cumulate::Kind kind, Value x, int axis) {
  return flip(cumulate(kind, flip(x, {axis}), axis), {axis});
}

/// Before the first zero, each product can be divided by the element. Beyond it, the gradient is 0.
Value running_product_gradient(Value x, Value g, int axis) {
  const Value is_zero = binary(Binary::equal, x, 0);
  const Value is_past = cast(cumulate(Cumulate::sum, cast(is_zero, DType::i64), axis, true), DType::boolean);
  const Value safe = where(is_zero, 1, x);
  const auto totals = [&](Value factors) {
    return from_the_end(Cumulate::sum, g * cumulate(Cumulate::product, factors, axis), axis);
  };
  return where(is_past, 0, where(is_zero, totals(where(is_past, x, safe)), totals(x) / safe));
}

}  // namespace

Values MaxPoolPlaces::gradient(const Backward& b) const { return to_largest_cells(b); }
Values FractionalMaxPool::gradient(const Backward& b) const { return to_largest_cells(b); }
Values TakeAlong::gradient(const Backward& b) const {
  return {put_back(b.gradient(), b.in[1], axis, b.in[0])};
}
Values TopK::gradient(const Backward& b) const { return {put_back(b.gradient(), b.out[1], axis, b.in[0])}; }

Values GatherND::gradient(const Backward& b) const {
  return {scatter_nd(zeros_like(b.in[0]), b.in[1], b.gradient(), ScatterND::add)};
}

Kept ScatterND::keeps(const Backward&) const {
  return merge == assign || merge == add ? Kept{} : Kept{5, merge == multiply ? 0U : 1U};
}

Values ScatterND::gradient(const Backward& b) const {
  const Value x = b.in[0], index = b.in[1], updates = b.in[2], g = b.gradient();
  const auto parts = [&](Value v) { return gather_nd(v, index); };
  const auto merged = [&](Value v, Value with, Merge how) { return scatter_nd(v, index, with, how); };
  const auto both = [&](auto of_x, auto of_updates) {
    return Values{b.wants(0) ? of_x() : Value{}, {}, b.wants(2) ? sum_to(of_updates(), updates) : Value{}};
  };
  if (merge == add) return both([&] { return g; }, [&] { return parts(g); });
  if (merge == assign) {
    return both([&] { return merged(g, scalar_like(g, 0), assign); },
                [&] { return where(is_last_writer(x, index), parts(g), 0); });
  }
  if (merge == multiply) {
    // The product of the others, which division alone would not give where there is a zero.
    const auto of_updates = [&] {
      const Value is_zero = binary(Binary::equal, updates, 0), zeros = cast(is_zero, x.dtype());
      const Value safe = where(is_zero, 1, updates);
      return where(binary(Binary::equal, parts(merged(zeros_like(x), zeros, add)), zeros),
                   parts(merged(g * x, safe, multiply)) / safe, 0);
    };
    return both([&] { return merged(g, updates, multiply); }, of_updates);
  }
  // Those that tie for the extreme share its gradient.
  const Value stays = cast(binary(Binary::equal, x, b.out[0]), x.dtype());
  const Value wins = cast(binary(Binary::equal, updates, parts(b.out[0])), x.dtype());
  const Value share = g / merged(stays, wins, add);
  return both([&] { return share * stays; }, [&] { return parts(share) * wins; });
}

Values SetSlice::gradient(const Backward& b) const {
  const Value g = b.gradient();
  Values out(5);
  if (b.wants(0)) out[0] = apply_op(*this, {g, b.in[1], b.in[2], b.in[3], scalar_like(g, 0)});
  if (b.wants(4)) out[4] = sum_to(apply_op(Slice{axes}, {g, b.in[1], b.in[2], b.in[3]}), b.in[4]);
  return out;
}

Kept Cumulate::keeps(const Backward&) const { return {kind == sum ? 0U : 1U}; }

Values Cumulate::gradient(const Backward& b) const {
  const Value x = b.in[0];
  if (x.shape().count() == 0) return {zeros_like(x)};
  // An exclusive result is the inclusive one moved one place on.
  const Value g = exclusive ? pad_axis(slice(b.gradient(), axis, 1, INT64_MAX), axis, 0, 1) : b.gradient();
  if (kind == sum) return {from_the_end(sum, g, axis)};
  if (kind == product) return {running_product_gradient(x, g, axis)};
  if (kind != log_sum_exp) return {put_back(g, running_extreme(kind, x, axis)[1], axis, x)};
  const Value y = cumulate(kind, x, axis);
  // The sum over j >= i of g[j] * exp(x[i] - y[j]), in logarithms, for the g of one sign.
  const auto total = [&](Value part) {
    return unary(Unary::exp,
                 x + from_the_end(log_sum_exp, unary(Unary::log, unary(Unary::relu, part)) - y, axis));
  };
  return {total(g) - total(-g)};
}

}  // namespace sampan
