#include "eager/indexing.h"

#include <algorithm>

#include "ops/infer.h"
#include "ops/math/reduce.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/generate.h"
#include "ops/tensor/index.h"
#include "ops/tensor/rearrange.h"
#include "ops/tensor/views.h"

namespace sampan::eager {
namespace {

bool is_mask(const Subscript& s) { return s.kind == Subscript::tensor && s.value.dtype() == DType::boolean; }

Value take_range(Value x, int axis, const Subscript& s) {
  if (!s.from && !s.to)
    return s.start != 0 || s.step != 1 || s.stop < max_size ? slice(x, axis, s.start, s.stop, s.step) : x;
  Builder& builder = *x.builder;
  return apply_op(Slice{{axis}},
                  {x, s.from ? s.from : builder.ints({s.start}), s.to ? s.to : builder.ints({s.stop}),
                   s.step == 1 ? Value{} : builder.ints({s.step})});
}

/// How many axes an ellipsis stands for.
int axes_left_over(Value x, std::span<const Subscript> subscripts) {
  int left = x.rank(), ellipses = 0;
  for (const Subscript& s : subscripts) {
    ellipses += s.kind == Subscript::ellipsis ? 1 : 0;
    if (s.kind != Subscript::ellipsis && s.kind != Subscript::new_axis)
      left -= is_mask(s) ? s.value.rank() : 1;
  }
  require(ellipses <= 1, "an index can have only one ellipsis");
  require(left >= 0, "there are too many indices for {}", x.type());
  return left;
}

/// Reads `x` at `places`, one tensor for each of `axes`. The result's axes stand where those did if they are
/// neighbours, and first otherwise.
Value gather_places(Value x, const Ints& axes, const Values& places) {
  if (axes.size() == 1) return gather(x, places[0], static_cast<int>(axes[0]));
  Ints order = axes;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (std::count(axes.begin(), axes.end(), axis) == 0) order.push_back(axis);
  }
  const Value index = join_indices(places);
  Value out = gather_nd(transpose(x, order), index);
  if (axes.back() - axes.front() + 1 != std::ssize(axes)) return out;
  for (int axis = 0; axis < axes.front(); ++axis) out = move_axis(out, index.rank() - 1 + axis, axis);
  return out;
}

}  // namespace

bool has_tensor(std::span<const Subscript> subscripts) {
  return std::any_of(subscripts.begin(), subscripts.end(),
                     [](const Subscript& s) { return s.kind == Subscript::tensor; });
}

Value subscript(Value x, std::span<const Subscript> subscripts) {
  const int left_over = axes_left_over(x, subscripts);
  const bool gathers = has_tensor(subscripts);
  Ints axes;
  Values places;
  int axis = 0;
  for (const Subscript& s : subscripts) {
    if (s.kind == Subscript::ellipsis) {
      axis += left_over;
    } else if (s.kind == Subscript::new_axis) {
      x = unsqueeze(x, {axis++});
    } else if (s.kind == Subscript::range) {
      x = take_range(x, axis++, s);
    } else if (is_mask(s)) {
      if (s.value.rank() == 0) x = unsqueeze(x, {axis});
      const Value mask = raise_rank(s.value, std::max(s.value.rank(), 1)), found = nonzero(mask);
      for (int i = 0; i < mask.rank(); ++i, ++axis) {
        require(may_equal(mask.shape()[i], x.shape()[axis]), "the mask {} does not fit {}", s.value.type(),
                x.type());
        axes.push_back(axis);
        places.push_back(pick(found, 1, i));
      }
    } else if (gathers) {
      if (s.kind == Subscript::tensor) require_integer(s.value.type(), "an index");
      axes.push_back(axis++);
      places.push_back(s.kind == Subscript::tensor ? cast(s.value, DType::i64)
                                                   : squeeze(x.builder->ints({s.start}), {0}));
    } else {
      if (x.shape()[axis] >= 0) wrap_index(s.start, x.shape()[axis]);
      x = apply_op(Squeeze{{axis}}, {slice(x, axis, s.start, s.start == -1 ? max_size : s.start + 1)});
    }
  }
  return gathers ? gather_places(x, axes, places) : x;
}

void assign_subscript(Session& session, const Var& target, std::span<const Subscript> subscripts,
                      Value value) {
  Settings& settings = session.settings();
  const Value x = session.enter(target);
  value = cast(value, x.dtype());
  const bool has_history =
      settings.trace || (settings.records && (target->requires_grad || session.leave(value)->requires_grad));
  const auto fitted = [&](Value part) {
    while (value.rank() > part.rank() && value.shape()[0] == 1) value = squeeze(value, {0});
    return value;
  };
  if (!has_history && !has_tensor(subscripts)) {
    const Value part = subscript(x, subscripts);
    return assign(settings, session.leave(part), session.leave(fitted(part)));
  }
  // The same subscripts, applied to the elements' own places, tell where the value goes.
  const Value sizes = shape_of(x);
  const Value places = subscript(reshape(iota(reduce(Reduce::product, sizes, {0}, true)), sizes), subscripts);
  const Value updates = reshape(expand(fitted(places), shape_of(places)), {-1});
  const Value changed = scatter(reshape(x, {-1}), reshape(places, {-1}), updates, 0, ScatterND::assign);
  assign(settings, target, session.leave(reshape(changed, sizes)));
}

}  // namespace sampan::eager
