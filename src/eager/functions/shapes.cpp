// Making tensors, and changing their shapes.
#include <algorithm>

#include "eager/functions/tables.h"
#include "ops/math/formulas.h"
#include "ops/math/order.h"
#include "ops/math/reduce.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/generate.h"
#include "ops/tensor/index.h"
#include "ops/tensor/views.h"

namespace sampan::eager {
namespace {

/// In memory of its own, unlike a broadcast.
Values filled(const Arguments& a, Value sizes, DType dtype, double value) {
  return {a.session().clone(expand(a.builder().scalar(dtype, value), sizes))};
}

Values filled_with(const Arguments& a, Value sizes, DType dtype) {
  require(a(1).shape().count() == 1, "'fill_value' must be one number, not {}", a(1).type());
  const Value value = a[1].operand_as(dtype);
  return {a.session().clone(expand(squeeze(value, all_axes(value)), sizes))};
}

Values split(const Arguments& a, const Ints& sections, bool is_count) {
  const Value x = a(0);
  const int axis = a[2].axis_of(x);
  Values parts;
  if (is_count) {
    require(sections[0] >= 1 && sections[0] <= 1 << 20, "a tensor cannot be split into {} parts",
            sections[0]);
    for (int64_t i = 0; i < sections[0]; ++i) parts.push_back(apply_op(Chunk{axis, sections[0], i}, {x}));
    return parts;
  }
  // Bounds after a section of -1 count from the end, so the axis's size need not be known.
  int64_t given = 0;
  for (const int64_t size : sections) {
    require(size >= -1 && size <= int64_t{1} << 40, "{} are not the sizes of parts", sections);
    given += std::max<int64_t>(size, 0);
  }
  const int64_t open = std::count(sections.begin(), sections.end(), -1), total = x.shape()[axis];
  require(open <= 1 && (total < 0 || (open == 1 ? given <= total : given == total)),
          "parts of {} do not fill an axis of {}", sections, total);
  int64_t done = 0;
  bool from_end = false;
  const auto bound = [&] { return !from_end ? done : done == given ? INT64_MAX : done - given; };
  for (const int64_t size : sections) {
    const int64_t start = bound();
    from_end |= size < 0;
    done += std::max<int64_t>(size, 0);
    parts.push_back(slice(x, axis, start, bound()));
  }
  return parts;
}

Values squeeze_ones(const Arguments& a) {
  Ints axes;
  for (int axis = 0; axis < a(0).rank(); ++axis) {
    const bool is_named = std::any_of(a[1].ints.begin(), a[1].ints.end(),
                                      [&](int64_t named) { return wrap_axis(named, a(0).rank()) == axis; });
    const int64_t size = a(0).shape()[axis];
    if (a[1].ints.empty() ? size == 1 : is_named && may_equal(size, 1)) axes.push_back(axis);
  }
  return {apply_op(Squeeze{axes}, {a(0)})};
}

Values joined(const Arguments& a, Value (*join)(const Values&, int)) {
  require(!a[0].values.empty(), "'x' must hold a tensor at least");
  require(std::abs(a[1].integer) <= Shape::max_rank, "there is no axis {}", a[1].integer);
  return {join(a[0].values, static_cast<int>(a[1].integer))};
}

constexpr auto method = Function::method, view = Function::view;

constexpr Function table[] = {
    {"zeros(shape: Sizes, dtype: DType = None) -> Tensor", "Zeros, float32 by default.",
     [](const Arguments& a) { return filled(a, a(0), a[1].dtype_or(DType::f32), 0); }},
    {"ones(shape: Sizes, dtype: DType = None) -> Tensor", "Ones, float32 by default.",
     [](const Arguments& a) { return filled(a, a(0), a[1].dtype_or(DType::f32), 1); }},
    {"full(shape: Sizes, fill_value: Operand, dtype: DType = None) -> Tensor",
     "One number everywhere, float32 by default.",
     [](const Arguments& a) {
       return filled_with(a, a(0),
                          a[2].dtype_or(a(1).dtype() == DType::boolean ? DType::boolean : DType::f32));
     }},
    {"zeros_like(x: Tensor, dtype: DType = None) -> Tensor", "Zeros in the shape of x.",
     [](const Arguments& a) { return filled(a, shape_of(a(0)), a[1].dtype_or(a(0).dtype()), 0); }},
    {"ones_like(x: Tensor, dtype: DType = None) -> Tensor", "Ones in the shape of x.",
     [](const Arguments& a) { return filled(a, shape_of(a(0)), a[1].dtype_or(a(0).dtype()), 1); }},
    {"full_like(x: Tensor, fill_value: Operand, dtype: DType = None) -> Tensor",
     "One number in the shape of x.",
     [](const Arguments& a) { return filled_with(a, shape_of(a(0)), a[2].dtype_or(a(0).dtype())); }},
    {"rand(shape: Sizes, dtype: DType = None) -> Tensor", "Random numbers, even over [0, 1).",
     [](const Arguments& a) { return Values{a.session().random(a(0), a[1].dtype_or(DType::f32))}; }},
    {"randn(shape: Sizes, dtype: DType = None) -> Tensor",
     "Random numbers from the standard normal distribution.",
     [](const Arguments& a) { return Values{a.session().random(a(0), a[1].dtype_or(DType::f32), true)}; }},
    {"uniform(shape: Sizes, dtype: DType = None, min: float = 0.0, max: float = 1.0) -> Tensor",
     "Random numbers, even over [min, max).",
     [](const Arguments& a) {
       return Values{unary(Unary::affine, a.session().random(a(0), a[1].dtype_or(DType::f32)),
                           a[3].number - a[2].number, a[2].number)};
     }},
    {"randperm(n: int, dtype: DType = 'int64') -> Tensor", "The integers below n in a random order.",
     [](const Arguments& a) {
       require(a[0].integer >= 0, "'n' cannot be {}", a[0].integer);
       const Value draws = a.session().random(a.builder().ints({a[0].integer}), DType::f64);
       return Values{cast(sort(draws, 0, false)[1], a[1].dtype)};
     }},

    {"clone(x: Tensor) -> Tensor", "A copy, through which gradients flow.",
     [](const Arguments& a) { return Values{a.session().clone(a(0))}; }, method},
    {"cast(x: Tensor, dtype: DType) -> Tensor", "A copy in a dtype.",
     [](const Arguments& a) { return Values{cast(a(0), a[1].dtype)}; }, method},
    {"shape(input: Tensor) -> Tensor", "The sizes as int64. In a trace they may differ from run to run.",
     [](const Arguments& a) { return Values{shape_of(a(0))}; }},
    {"numel(x: Tensor) -> Tensor", "The number of elements, as int64.",
     [](const Arguments& a) { return Values{reduce(Reduce::product, shape_of(a(0)), {0}, false)}; }, method},
    {"reshape(x: Tensor, shape: Sizes) -> Tensor",
     "The same elements in another shape. One size may be -1, and 0 keeps a size.",
     [](const Arguments& a) { return Values{reshape(a(0), a(1))}; }, view},
    {"flatten(x: Tensor, start_axis: int = 0, stop_axis: int = -1) -> Tensor", "Merges a range of axes.",
     [](const Arguments& a) {
       return Values{a(0).rank() == 0 ? reshape(a(0), {1})
                                      : flatten(a(0), a[1].axis_of(a(0)), a[2].axis_of(a(0)))};
     },
     view},
    {"transpose(x: Tensor, perm: Ints) -> Tensor", "A view whose axis i is axis perm[i] of x.",
     [](const Arguments& a) {
       Ints order;
       for (const int64_t axis : a[1].ints) order.push_back(wrap_axis(axis, a(0).rank()));
       return Values{apply_op(Transpose{order}, {a(0)})};
     },
     view},
    {"squeeze(x: Tensor, axis: Ints = None) -> Tensor",
     "Drops the named axes if they have size 1, or all that do.", squeeze_ones, view},
    {"unsqueeze(x: Tensor, axis: Ints) -> Tensor", "Adds axes of size 1, one after the other.",
     [](const Arguments& a) {
       Value x = a(0);
       for (const int64_t axis : a[1].ints) x = unsqueeze(x, {axis});
       return Values{x};
     },
     view},
    {"expand(x: Tensor, shape: Sizes) -> Tensor", "A view of x broadcast to a shape, where -1 keeps a size.",
     [](const Arguments& a) { return Values{expand(a(0), a(1))}; }, view},
    {"broadcast_to(x: Tensor, shape: Sizes) -> Tensor", "The same as expand.",
     [](const Arguments& a) { return Values{expand(a(0), a(1))}; }, view},
    {"expand_as(x: Tensor, y: Tensor) -> Tensor", "A view of x broadcast to the shape of y.",
     [](const Arguments& a) { return Values{expand(a(0), shape_of(a(1)))}; }, view},
    {"t(input: Tensor) -> Tensor", "A view of a matrix with its axes swapped.",
     [](const Arguments& a) {
       require(a(0).rank() <= 2, "{} has more than two axes; use transpose", a(0).type());
       return Values{a(0).rank() == 2 ? transpose(a(0), {1, 0}) : a(0)};
     },
     view},
    {"concat(x: Tensors, axis: int = 0) -> Tensor", "Joins tensors along an axis.",
     [](const Arguments& a) { return joined(a, concat); }},
    {"stack(x: Tensors, axis: int = 0) -> Tensor", "Joins tensors along a new axis.",
     [](const Arguments& a) { return joined(a, stack); }},
    {"split(x: Tensor, num_or_sections: Ints, axis: int = 0) -> Tensors",
     "Views of so many equal parts, or of parts of these sizes, one of which may be -1.",
     [](const Arguments& a) { return split(a, a[1].ints, a[1].flag()); }, view},
    {"chunk(x: Tensor, chunks: int, axis: int = 0) -> Tensors", "Views of so many equal parts.",
     [](const Arguments& a) { return split(a, {a[1].integer}, true); }, view},
};

}  // namespace

Functions shape_functions() { return table; }

}  // namespace sampan::eager
