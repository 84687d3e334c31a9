// Ops that repeat, reorder, crop or mask elements.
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

void translate_tile(Site& op) {
  op.set(op.has("repeats") ? tile(op.input("x"), op.ints_value("repeats")) : op.input("x"));
}

void translate_flip(Site& op) { op.set(flip(op.input("x"), op.ints("axis", {}))); }

void translate_roll(Site& op) {
  Value x = op.input("x");
  const Value shifts = op.ints_value("shifts");
  const Ints axes = op.ints("axis", {});
  if (axes.empty()) return op.set(reshape(roll(flatten(x, 0, -1), 0, slice(shifts, 0, 0, 1)), shape_of(x)));
  require(may_equal(shifts.shape()[0], std::ssize(axes)), "there are {} shifts for {} axes",
          shifts.shape()[0], axes.size());
  for (int64_t i = 0; i < std::ssize(axes); ++i)
    x = roll(x, wrap_axis(axes[i], x.rank()), slice(shifts, 0, i, i + 1));
  op.set(x);
}

void translate_repeat_interleave(Site& op) {
  const Value x = raise_rank(op.input("x"), 1);
  const int axis = wrap_axis(op.integer("axis", 0), x.rank());
  if (!op.has("each")) {
    const int64_t times = op.integer("repeats");
    require(times >= 0, "an element cannot be repeated {} times", times);
    return op.set(repeat_each(x, axis, op.graph().ints({times})));
  }
  const Value times = expand(op.ints_value("each"), size_along(x, axis));
  const Value places = iota(reduce(Reduce::sum, times, {0}, false));
  op.set(gather(x, apply_op(SearchSorted{.after = true}, {cumulate(Cumulate::sum, times, 0), places}), axis));
}

// A size of -1 takes the rest of its axis.
void translate_crop(Site& op) {
  const Value x = op.input("x");
  const Value starts = op.has("offsets") ? op.ints_value("offsets") : op.graph().ints(Ints(x.rank(), 0));
  Value sizes = op.has("like")    ? shape_of(op.input("like"))
                : op.has("shape") ? op.ints_value("shape")
                                  : shape_of(x);
  sizes = where(binary(Binary::less, sizes, 0), shape_of(x) - starts, sizes);
  // The reshape refuses a crop that overhangs.
  op.set(reshape(apply_op(Slice{all_axes(x)}, {x, starts, starts + sizes}), sizes));
}

void translate_triangle(Site& op) {
  op.set(triangle(op.input("x"), op.integer("diagonal", 0), op.flag("lower", op.type() == "tril")));
}

void translate_triangle_indices(Site& op) {
  const Value ones =
      expand(op.graph().scalar(DType::boolean, 1), op.graph().ints({op.integer("rows"), op.integer("cols")}));
  const Value places = nonzero(triangle(ones, op.integer("offset", 0), op.type() == "tril_indices"));
  op.set(cast(transpose(places, {1, 0}), op.dtype("dtype", DType::i64)));
}

Value diagonal_of(const Site& op) {
  const Value x = op.input("x");
  return diagonal(x, op.integer("offset", 0), wrap_axis(op.integer("axis1", 0), x.rank()),
                  wrap_axis(op.integer("axis2", 1), x.rank()));
}

void translate_diagonal(Site& op) { op.set(diagonal_of(op)); }

void translate_trace(Site& op) { op.set(reduce(Reduce::sum, diagonal_of(op), {-1}, false)); }

void translate_diag(Site& op) {
  const Value x = op.input("x");
  const double filler = op.number("padding_value", 0);
  op.set(x.rank() == 2 ? diagonal_of(op) : embed_diagonal(raise_rank(x, 1), op.integer("offset", 0), filler));
}

void translate_diag_embed(Site& op) {
  const Value y = embed_diagonal(op.input("x"), op.integer("offset", 0));
  const int rows = wrap_axis(op.integer("dim1", -2), y.rank()),
            columns = wrap_axis(op.integer("dim2", -1), y.rank());
  require(rows != columns, "a diagonal needs two different axes");
  Ints order;
  for (int axis = 0, next = 0; axis < y.rank(); ++axis) {
    order.push_back(axis == rows ? -2 : axis == columns ? -1 : next++);
  }
  op.set(transpose(y, order));
}

void translate_broadcast_tensors(Site& op) { op.set_list(0, broadcast_together(op.list("x"))); }

// Frames along the first axis are [frames, length, ...]; along the last, [..., length, frames].
bool frames_come_first(const Site& op) {
  const int64_t axis = op.integer("axis", -1);
  require(axis == 0 || axis == -1, "the axis must be 0 or -1, but is {}", axis);
  return axis == 0;
}

Value frame_places(const Site& op, Value size, int64_t length) {
  const Value places = window_places(size, length, op.integer("hop_length"));
  return frames_come_first(op) ? places : transpose(places, {1, 0});
}

void translate_frame(Site& op) {
  const Value x = op.input("x");
  const int axis = frames_come_first(op) ? 0 : -1;
  op.set(gather(x, frame_places(op, size_along(x, axis), op.integer("frame_length")), axis));
}

void translate_overlap_add(Site& op) {
  const bool first = frames_come_first(op);
  const Value x = first ? op.input("x") : move_axis(move_axis(op.input("x"), -2, 0), -1, 0);
  const int64_t hop = op.integer("hop_length");
  require(hop > 0, "the hop must be positive, but is {}", hop);
  const Value step = op.graph().ints({hop}), frames = size_along(x, 0), length = size_along(x, 1);
  const Value sizes = concat({(frames - 1) * step + length, slice(shape_of(x), 0, 2, max_size)}, 0);
  const Value places = unsqueeze(iota(frames) * step, {1}) + iota(length);
  const Value y = scatter(expand(scalar_like(x, 0), sizes), places, x, 0, ScatterND::add);
  op.set(first ? y : move_axis(y, 0, -1));
}

// Unlike its successor, this one tiles.
void translate_first_expand_as(Site& op) {
  const Value x = op.input("x"), sizes = shape_of(op.input("target"));
  op.set(reshape(tile(x, sizes / shape_of(x)), sizes));
}

// `y` is a number, or has the elements of the diagonal.
void translate_fill_diagonal(Site& op) {
  const Value x = op.input("x");
  const Value y = op.has("y") ? op.input("y") : scalar_like(x, op.number("value", 0));
  require<UnsupportedError>(op.has("y") || x.rank() == 2, "a diagonal through more than two axes");
  const Value places = reshape(iota(count_along(x, all_axes(x))), shape_of(x));
  const Value chosen = diagonal(places, op.integer("offset", 0), wrap_axis(op.integer("dim1", 0), x.rank()),
                                wrap_axis(op.integer("dim2", 1), x.rank()));
  op.set(reshape(scatter(flatten(x, 0, -1), flatten(chosen, 0, -1), flatten(y, 0, -1), 0, ScatterND::assign),
                 shape_of(x)));
}

// The same columns of each input, joined or summed.
void translate_partial(Site& op) {
  const int64_t start = op.integer("start_index", 0), length = op.integer("length", -1);
  Values parts = op.list("x");
  for (Value& part : parts)
    part = slice(slice(part, 1, start, max_size), 1, 0, length < 0 ? max_size : length);
  op.set(op.type() == "partial_sum" ? reduce(Reduce::sum, stack(parts, 0), {0}, false) : concat(parts, 1));
}

}  // namespace

Rules rearranging_rules() {
  return {
      {"tile", "tile", "x=X repeats=RepeatTimes|repeat_times_tensor|repeat_times", translate_tile},
      {"expand", "", "x=X repeats=ExpandTimes|expand_times_tensor|expand_times", translate_tile},
      {"flip reverse", "flip reverse", "x=X axis=dims", translate_flip},
      {"roll", "roll", "x=X shifts=ShiftsTensor ; axis=dims", translate_roll},
      {"repeat_interleave", "repeat_interleave repeat_interleave_with_tensor_index",
       "x=X each=RepeatsTensor ; repeats=Repeats axis=dim output_size", translate_repeat_interleave},
      {"crop crop_tensor", "crop", "x=X shape=Shape|ShapeTensor offsets=Offsets|OffsetsTensor ; like=Y",
       translate_crop},
      {"tril_triu", "tril triu", "x=X", translate_triangle},
      {"tril_indices triu_indices", "tril_indices triu_indices", "; rows=row cols=col -> out",
       translate_triangle_indices},
      {"diagonal", "diagonal", "x=Input", translate_diagonal},
      {"trace", "trace", "x=Input", translate_trace},
      {"diag_v2", "diag", "x=X", translate_diag},
      {"diag_embed", "diag_embed", "x=Input", translate_diag_embed},
      {"broadcast_tensors", "broadcast_tensors", "x=X", translate_broadcast_tensors},
      {"frame", "frame", "x=X", translate_frame},
      {"overlap_add", "overlap_add", "x=X", translate_overlap_add},
      {"expand_as", "", "x=X target=target_tensor", translate_first_expand_as},
      {"fill_diagonal fill_diagonal_tensor", "fill_diagonal fill_diagonal_tensor", "x=X y=Y",
       translate_fill_diagonal},
      {"partial_concat partial_sum", "partial_concat partial_sum", "x=X", translate_partial},
  };
}

}  // namespace sampan::formats
