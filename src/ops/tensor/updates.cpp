#include "ops/tensor/updates.h"

#include <algorithm>
#include <array>

#include "ops/math/formulas.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/generate.h"
#include "ops/tensor/index.h"
#include "ops/tensor/rearrange.h"
#include "ops/tensor/views.h"

namespace sampan {

using enum ScatterND::Merge;

Value replace_rows(Value x, Value index, Value updates, bool last_wins) {
  if (index.rank() == 2) index = squeeze(index, {1});
  if (index.rank() == 0) index = unsqueeze(index, {0});
  // There may be more updates than places.
  updates = slice_between(raise_rank(updates, x.rank()), 0, x.builder->ints({0}), size_along(index, 0));
  if (last_wins) return scatter(x, index, updates, 0, assign);
  return scatter(scatter(x, index, scalar_like(x, 0), 0, assign), index, updates, 0, add);
}

Value merge_along(Value x, Value index, Value updates, int axis, std::string_view how, bool include_self) {
  constexpr std::string_view names[] = {"assign", "add", "mul", "multiply", "amax", "amin", "mean"};
  const auto* name = std::find(std::begin(names), std::end(names), how);
  require<UnsupportedError>(name != std::end(names),
                            "'reduce' must be assign, add, mul, multiply, amax, amin or mean, not '{}'", how);
  const ScatterND::Merge merge = std::array{assign, add, multiply, multiply, max, min, add}[name - names];
  // The updates may be larger than the index.
  updates = apply_op(Slice{all_axes(index)}, {raise_rank(updates, index.rank()),
                                              x.builder->ints(Ints(index.rank(), 0)), shape_of(index)});
  const auto put = [&](Value into, Value values, ScatterND::Merge kind) {
    return put_along(into, index, values, axis, kind);
  };
  if (!include_self && merge != assign)
    x = put(x, merge == add || merge == multiply ? scalar_like(x, merge == multiply) : updates, assign);
  x = put(x, updates, merge);
  if (how != "mean") return x;
  const Value ones = filled_like(x, 1);
  return x / put(include_self ? ones : put(ones, scalar_like(x, 0), assign), scalar_like(x, 1), add);
}

}  // namespace sampan
