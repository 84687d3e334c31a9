// Ops that take tensors apart and put them together.
#include <algorithm>

#include "formats/translate/arrays.h"
#include "ops/math/formulas.h"
#include "ops/math/reduce.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/index.h"
#include "ops/tensor/views.h"

namespace sampan::formats {
namespace {

Value first_of(const Values& parts) {
  require(!parts.empty(), "there are no inputs");
  return parts[0];
}

void translate_concat(Site& op) {
  if (is_array(op, "x")) return op.set(concat_array(op, op.integer("axis", 0)));
  const Values parts = op.list("x");
  op.set(concat(parts, wrap_axis(op.integer("axis", 0), first_of(parts).rank())));
}

void translate_stack(Site& op) {
  const Values parts = op.list("x");
  op.set(stack(parts, wrap_axis(op.integer("axis", 0), first_of(parts).rank() + 1)));
}

Values chunks(Value x, int axis, int count) {
  Values parts;
  for (int index = 0; index < count; ++index) parts.push_back(apply_op(Chunk{axis, count, index}, {x}));
  return parts;
}

/// One of the sizes may be -1, for the rest.
Values sections(const Site& op, Value x, int axis) {
  Value sizes = op.ints_value("sections");
  const int count = op.output_count();
  require(may_equal(sizes.shape()[0], count), "there are {} sections for {} outputs", sizes.shape()[0],
          count);
  const Value total = reduce(Reduce::sum, sizes, {0}, true);
  if (!op.is_known("sections") || std::ranges::count(op.ints("sections"), -1) > 0) {
    sizes = where(binary(Binary::equal, sizes, -1), size_along(x, axis) - total - 1, sizes);
  } else if (x.shape()[axis] < 0) {  // A reshape that changes nothing, and fails unless the sections add up.
    const Value shape = shape_of(x);
    x = reshape(x, concat({slice(shape, 0, 0, axis), total, slice(shape, 0, axis + 1, x.rank())}, 0));
  } else {
    require(total.type().ints()[0] == x.shape()[axis], "the sections {} do not add up to axis {} of {}",
            op.ints("sections"), axis, x.type());
  }
  Values parts;
  Value start = op.graph().ints({0});
  for (int index = 0; index < count; ++index) {
    const Value end = start + slice(sizes, 0, index, index + 1);
    parts.push_back(apply_op(Slice{{axis}}, {x, start, end}));
    start = end;
  }
  return parts;
}

void translate_split(Site& op) {
  const Value x = op.input("x");
  const int axis = wrap_axis(op.integer("axis", 0), x.rank());
  const int64_t count = op.integer("num", 0);
  require(count <= 0 || count == op.output_count(), "there are {} parts for {} outputs", count,
          op.output_count());
  op.set_list(0, count > 0 ? chunks(x, axis, op.output_count()) : sections(op, x, axis));
}

void translate_unstack(Site& op) {
  const Value x = op.input("x");
  const int axis = wrap_axis(op.integer("axis", 0), x.rank());
  Values parts = chunks(x, axis, op.output_count());
  for (Value& part : parts) part = squeeze(part, {axis});
  op.set_list(0, parts);
}

/// `ends`, with `replacement` wherever `applies` holds. Bounds that are known stay known.
Value replace_ends(Value ends, Value applies, int64_t replacement) {
  return where(applies, ends.builder->ints({replacement}), ends);
}

bool may_hold(Value bounds, int64_t number) {
  return std::ranges::any_of(bounds.type().ints(),
                             [&](int64_t bound) { return bound == number || bound == unknown_int; });
}

bool may_be_negative(Value numbers) {
  return std::ranges::any_of(numbers.type().ints(),
                             [](int64_t number) { return number < 0 || number == unknown_int; });
}

/// Up to Paddle 2.6, with a negative step, an end of -1 lies before the first element, while one that is out
/// of range stops short of it.
Value legacy_ends(Value x, const Ints& axes, Value ends, Value steps) {
  const auto backwards_and = [&](Value v) {
    return binary(Binary::bitwise_and, binary(Binary::less, steps, 0), v);
  };
  if (!may_be_negative(ends)) return ends;
  const Value sizes = gather(shape_of(x), x.builder->ints(axes), 0);
  ends = replace_ends(ends, backwards_and(binary(Binary::less, ends, -sizes)), 0);
  return replace_ends(ends, backwards_and(binary(Binary::equal, ends, -1)), -(int64_t{1} << 62));
}

void translate_slice(Site& op) {
  const Ints dropped = op.ints("decrease_axis", {});
  if (is_array(op, "x")) return slice_array(op, !dropped.empty());
  const Value x = op.input("x"), starts = op.ints_value("starts");
  const Value steps = op.has("strides") ? op.ints_value("strides") : Value{};
  Value ends = op.ints_value("ends");
  Ints axes = op.ints("axes");
  for (int64_t& axis : axes) axis = wrap_axis(axis, x.rank());

  // x[i] is written as x[i:i+1], which for -1 is x[-1:0].
  if (!dropped.empty() && may_hold(starts, -1) && may_hold(ends, 0)) {
    Ints is_dropped;
    for (const int64_t axis : axes) is_dropped.push_back(std::ranges::count(dropped, axis));
    const Value last =
        binary(Binary::bitwise_and, binary(Binary::equal, starts, -1), binary(Binary::equal, ends, 0));
    ends = replace_ends(ends,
                        binary(Binary::bitwise_and, last, cast(op.graph().ints(is_dropped), DType::boolean)),
                        INT64_MAX);
  }
  if (steps && op.is_legacy() && may_be_negative(steps)) ends = legacy_ends(x, axes, ends, steps);
  const Value y = apply_op(Slice{axes}, {x, starts, ends, steps});
  op.set(dropped.empty() ? y : squeeze(y, dropped));
}

void translate_gather(Site& op) {
  const Value x = op.input("x"), index = op.input("index");
  op.set(
      gather(x, index.rank() == 2 ? squeeze(index, {1}) : index, wrap_axis(op.integer("axis", 0), x.rank())));
}

}  // namespace

Rules slicing_rules() {
  return {
      {"concat", "concat", "x=X axis=AxisTensor", translate_concat},
      {"stack", "stack", "x=X -> Y", translate_stack},
      {"split", "split", "x=X sections=SectionsTensorList axis=AxisTensor", translate_split},
      {"", "split_with_num", "x axis", translate_split},
      {"unstack", "unstack", "x=X ; num -> Y", translate_unstack},
      {"unbind", "unbind", "x=X", translate_unstack},
      {"slice strided_slice", "slice strided_slice",
       "x=Input starts=StartsTensor|StartsTensorList ends=EndsTensor|EndsTensorList "
       "strides=StridesTensor|StridesTensorList ; axes infer_flags",
       translate_slice},
      {"gather index_select", "gather index_select", "x=X index=Index axis=Axis|dim ; overwrite",
       translate_gather},
  };
}

}  // namespace sampan::formats
