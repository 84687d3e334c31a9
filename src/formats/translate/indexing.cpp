// Ops that read or write elements at places that an index, a mask or a slice names.
#include <algorithm>
#include <array>

#include "formats/translate/layout.h"
#include "ops/infer.h"
#include "ops/math/formulas.h"
#include "ops/math/reduce.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/generate.h"
#include "ops/tensor/index.h"
#include "ops/tensor/rearrange.h"
#include "ops/tensor/updates.h"
#include "ops/tensor/views.h"

namespace sampan::formats {
namespace {

// The rows of a table. Unlike in other lookups, a negative id is an error.
Value rows_of(Value table, Value ids) { return apply_op(Gather{.axis = 0, .wraps = false}, {table, ids}); }

Value with_padding_row(const Site& op, Value rows, Value ids) {
  const int64_t padding = op.integer("padding_idx", -1);
  if (padding == -1) return rows;
  return where(binary(Binary::equal, unsqueeze(cast(ids, DType::i64), {-1}), op.graph().ints({padding})), 0,
               rows);
}

// The ops of Paddle 1 want ids that end in an axis of size 1.
enum IdForm : uint8_t { plain_ids, column_ids };

Value ids_of(const Site& op) {
  return op.variant<IdForm>() == column_ids ? squeeze(op.input("ids"), {-1}) : op.input("ids");
}

void translate_embedding(Site& op) {
  const Value ids = ids_of(op), table = op.input("table");
  require_rank(table.type(), 2, "the table");
  op.set(with_padding_row(op, rows_of(table, ids), ids));
}

// Each row of the table holds its lowest and its highest value, then four bytes of steps in each float.
void translate_packed_embedding(Site& op) {
  const Value ids = ids_of(op), table = op.input("table");
  require_rank(table.type(), 2, "the table");
  require_dtype(table.type(), DType::f32, "the table");
  require<UnsupportedError>(table.type().value.defined(), "the table must be a weight");
  const auto floats = std::make_shared<Tensor>(table.type().value.dense());
  const Shape shape{table.shape()[0], table.shape()[1] * 4};
  const Value bytes = op.graph().constant(Tensor::borrow(DType::u8, shape, floats->raw(), floats));
  const Value steps = cast(slice(rows_of(bytes, ids), -1, 8, max_size), DType::f32),
              rows = rows_of(table, ids);
  const Value low = slice(rows, -1, 0, 1), high = slice(rows, -1, 1, 2);
  op.set(with_padding_row(op, (high - low) / 256 * steps + low, ids));
}

void translate_one_hot(Site& op) {
  require_integer(op.input("ids").type(), "the input");
  const Value classes = iota(op.scalar_value("depth", DType::i64));
  Value ids = cast(ids_of(op), DType::i64);
  if (!op.flag("allow_out_of_range")) ids = rows_of(classes, ids);
  op.set(cast(binary(Binary::equal, unsqueeze(ids, {-1}), classes), op.dtype("dtype", DType::f32)));
}

// The length of an index's rows decides a rank, so it must be known at load. If the index comes from the
// caller it is not, but follows from the rank of the parts that it names.
Value with_known_depth(Value index, Value x, int parts_rank) {
  if (index.rank() == 0 || index.shape().back() >= 0) return index;
  const int64_t depth = x.rank() + index.rank() - 1 - parts_rank;
  require(depth > 0, "an index of {} does not suit {}", index.type(), x.type());
  return unflatten(index, -1, {index.builder->ints({depth})});
}

void translate_gather_nd(Site& op) {
  const Value x = op.input("x"), index = op.input("index");
  const std::optional<Type> declared = op.declared();
  op.set(gather_nd(x, declared ? with_known_depth(index, x, declared->rank()) : index));
}

void translate_scatter_nd_add(Site& op) {
  const Value x = op.input("x"), updates = op.input("updates");
  op.set(scatter_nd(x, with_known_depth(op.input("index"), x, updates.rank()), updates, ScatterND::add));
}

void translate_scatter(Site& op) {
  op.set(replace_rows(op.input("x"), op.input("index"), op.input("updates"), op.flag("overwrite", true)));
}

int axis_of(const Site& op, Value x) { return wrap_axis(op.integer("axis", 0), x.rank()); }

void translate_index_add(Site& op) {
  const Value x = op.input("x");
  op.set(scatter(x, op.input("index"), op.input("updates"), axis_of(op, x), ScatterND::add));
}

void translate_index_put(Site& op) {
  Values indices;
  for (const Value index : op.list("indices")) {
    if (index.dtype() != DType::boolean) {
      indices.push_back(index);
      continue;
    }
    const Value places = nonzero(index);
    for (int axis = 0; axis < index.rank(); ++axis) indices.push_back(pick(places, 1, axis));
  }
  const Value x = op.input("x"), index = join_indices(indices);
  Value value = cast(op.input("value"), x.dtype());
  while (value.rank() > index.rank() - 1 + x.rank() - std::ssize(indices)) value = squeeze(value, {0});
  op.set(scatter_nd(x, index, value, op.flag("accumulate") ? ScatterND::add : ScatterND::assign));
}

void translate_take_along_axis(Site& op) {
  const Value x = op.input("x");
  op.set(take_along(x, op.input("index"), axis_of(op, x)));
}

void translate_index_sample(Site& op) { op.set(take_along(op.input("x"), op.input("index"), 1)); }

void translate_put_along_axis(Site& op) {
  const Value x = op.input("x");
  op.set(merge_along(x, op.input("index"), cast(op.input("value"), x.dtype()), axis_of(op, x),
                     op.string("reduce", "assign"), op.flag("include_self", true)));
}

Value value_to_set(const Site& op, DType dtype) {
  if (op.has("value")) return cast(op.input("value"), dtype);
  const Value values = op.vector_value("values", dtype);
  return values.shape()[0] == 1 ? squeeze(values, {0}) : reshape(values, op.ints("shape"));
}

// The value suits the slice as Python shows it: without `decrease_axes`, and with an axis of size 1 before
// each of `none_axes`. This gives it the axes of x instead.
Value aligned_with_slice(const Site& op, Value value, int rank) {
  const Ints dropped = sorted_axes(op.ints("decrease_axes", {}), rank);
  Ints inserted = op.ints("none_axes", {});
  require(inserted.size() <= Shape::max_rank, "there are too many new axes");
  std::sort(inserted.begin(), inserted.end());
  for (size_t i = 0; i < inserted.size(); ++i) {
    const int64_t before = std::clamp<int64_t>(inserted[i], 0, rank);
    inserted[i] = before - (std::lower_bound(dropped.begin(), dropped.end(), before) - dropped.begin()) +
                  static_cast<int64_t>(i);
  }
  const auto shown = static_cast<int>(rank - dropped.size() + inserted.size());
  while (value.rank() > shown) value = squeeze(value, {0});
  return value.rank() == 0 ? value : unsqueeze(squeeze(raise_rank(value, shown), inserted), dropped);
}

void translate_set_value(Site& op) {
  const Value x = op.input("x"), value = aligned_with_slice(op, value_to_set(op, x.dtype()), x.rank());
  SetSlice set{op.ints("axes", {})};
  for (int64_t& axis : set.axes) axis = wrap_axis(axis, x.rank());
  if (set.axes.empty()) return op.set(expand(value, shape_of(x)));
  const Value steps = op.has("steps") ? op.ints_value("steps") : Value{};
  Value ends = op.ints_value("ends");
  // Up to Paddle 2.6, an end of -1 with a negative step lies before the first element.
  if (steps && op.is_legacy()) {
    const Value to_front =
        binary(Binary::bitwise_and, binary(Binary::less, steps, 0), binary(Binary::equal, ends, -1));
    ends = where(to_front, op.graph().ints({-max_size - 1}), ends);
  }
  op.set(apply_op(set, {x, op.ints_value("starts"), ends, steps, value}));
}

void translate_nonzero(Site& op) { op.set(nonzero(op.input("x"))); }

void translate_masked_select(Site& op) { op.set(masked_select(op.input("x"), op.input("mask"))); }

void translate_masked_fill(Site& op) {
  const Value x = op.input("x");
  op.set(where(cast(op.input("mask"), DType::boolean), cast(op.input("value"), x.dtype()), x));
}

void translate_multiplex(Site& op) {
  const Value choices = flatten(op.input("index"), 0, -1);
  op.set(gather_nd(stack(op.list("x"), 0), join_indices({choices, places_along(choices, 0)})));
}

// Sums the weights, or counts, for each of `count` bins.
Value binned(Value bins, Value weights, Value count) {
  if (!weights) weights = bins.builder->scalar(DType::i64, 1);
  return scatter(expand(scalar_like(weights, 0), count), rows_of(iota(count), bins), weights, 0,
                 ScatterND::add);
}

void translate_bincount(Site& op) {
  const Value bins = cast(op.input("x"), DType::i64);
  const Value least = unsqueeze(op.scalar_value("minlength", DType::i64, 0), {0});
  Value weights = op.optional("weights");
  if (weights && weights.dtype() != DType::f32) weights = cast(weights, DType::f64);
  op.set(binned(bins, weights, reduce(Reduce::max, concat({bins + 1, least}, 0), {0}, true)));
}

void translate_histogram(Site& op) {
  const Value x = as_float(flatten(op.input("x"), 0, -1));
  const double least = op.number("min", 0), most = op.number("max", 0);
  const int64_t count = op.integer("bins", 100);
  require(count > 0 && least <= most, "{} bins cannot cover the range from {} to {}", count, least, most);
  Value low = least == most ? reduce(Reduce::min, x, {0}, false) : scalar_like(x, least);
  Value high = least == most ? reduce(Reduce::max, x, {0}, false) : scalar_like(x, most);
  const Value widen = cast(binary(Binary::equal, low, high), x.dtype());
  low = low - widen;
  high = high + widen;
  const Value inside =
      binary(Binary::bitwise_and, binary(Binary::greater_equal, x, low), binary(Binary::less_equal, x, high));
  const auto bins = static_cast<double>(count);
  const Value places = unary(Unary::clamp, cast((x - low) * bins / (high - low), DType::i64), 0, bins - 1);
  const Value weights = op.has("weight")
                            ? where(inside, cast(flatten(op.input("weight"), 0, -1), DType::f32), 0)
                            : cast(inside, DType::i64);
  const Value sums = binned(places, weights, op.graph().ints({count}));
  if (!op.flag("density")) return op.set(sums);
  op.set(as_float(sums) / reduce(Reduce::sum, as_float(sums), {0}, false) /
         cast((high - low) / bins, DType::f32));
}

// Folds the rows into `count` segments. A segment that gets none is 0.
Value fold_segments(const Site& op, Value rows, Value segments, Value count) {
  using enum ScatterND::Merge;
  constexpr int mean = 1;
  const int choice = op.choice("fold", {"SUM", "MEAN", "MAX", "MIN"});
  const ScatterND::Merge merge = std::array{add, add, max, min}[choice];
  segments = flatten(segments, 0, -1);
  Value y = expand(scalar_like(rows, 0), concat({count, slice(shape_of(rows), 0, 1, max_size)}, 0));
  if (merge != add) y = scatter(y, segments, rows, 0, assign);
  y = scatter(y, segments, rows, 0, merge);
  if (choice != mean) return y;
  const Value sizes = cast(binary(Binary::maximum, binned(segments, {}, count), 1), y.dtype());
  return y / along_axis(sizes, 0, y.rank());
}

void translate_segment_pool(Site& op) {
  const Value segments = cast(op.input("segments"), DType::i64);
  op.set(fold_segments(op, op.input("x"), segments,
                       reduce(Reduce::max, flatten(segments, 0, -1), {0}, true) + 1));
}

// One round of messages along a graph's edges.
void translate_send_and_receive(Site& op) {
  const Value x = op.input("x"), given = unsqueeze(op.scalar_value("count", DType::i64, 0), {0});
  const Value count = where(binary(Binary::greater, given, 0), given, size_along(x, 0));
  op.set(fold_segments(op, rows_of(x, flatten(op.input("from"), 0, -1)), op.input("to"), count));
}

}  // namespace

Rules indexing_rules() {
  return {
      {"lookup_table_v2", "embedding",
       "ids=Ids table=W ; sparse is_sparse is_distributed remote_prefetch trainer_id slot",
       translate_embedding},
      {"lookup_table", "",
       "ids=Ids table=W ; is_sparse is_distributed remote_prefetch trainer_id slot entry entry_config "
       "table_class grad_inplace",
       translate_embedding, column_ids},
      {"lookup_table_dequant", "lookup_table_dequant", "table=W ids=Ids", translate_packed_embedding,
       column_ids},
      {"one_hot_v2", "one_hot", "ids=X depth=depth_tensor", translate_one_hot},
      {"one_hot", "", "ids=X depth=depth_tensor", translate_one_hot, column_ids},
      {"gather_nd", "gather_nd", "x=X index=Index", translate_gather_nd},
      {"scatter_nd_add", "scatter_nd_add", "x=X index=Index updates=Updates", translate_scatter_nd_add},
      {"scatter", "scatter", "x=X index=Ids updates=Updates", translate_scatter},
      {"index_add", "index_add", "x=X index=Index updates=AddValue", translate_index_add},
      {"index_put", "index_put", "x indices value -> out", translate_index_put},
      {"index_sample", "index_sample", "x=X index=Index", translate_index_sample},
      {"take_along_axis", "take_along_axis", "x=Input index=Index ; axis=Axis -> Result",
       translate_take_along_axis},
      {"put_along_axis", "put_along_axis",
       "x=Input index=Index value=Value ; axis=Axis reduce=Reduce include_self=Include_self -> Result",
       translate_put_along_axis},
      {"set_value", "set_value",
       "x=Input starts=StartsTensorList ends=EndsTensorList steps=StepsTensorList ; value=ValueTensor dtype "
       "shape values=fp32_values|fp64_values|int32_values|int64_values|bool_values|fp16_values",
       translate_set_value},
      {"", "set_value_with_tensor", "x value starts ends steps", translate_set_value},
      {"where_index", "nonzero", "x=Condition", translate_nonzero},
      {"masked_select", "masked_select", "x=X mask=Mask -> Y", translate_masked_select},
      {"", "masked_fill", "x mask value", translate_masked_fill},
      {"multiplex", "multiplex", "x=X index=Ids", translate_multiplex},
      {"bincount", "bincount", "x=X weights=Weights minlength", translate_bincount},
      {"histogram", "histogram", "x=X weight", translate_histogram},
      {"segment_pool", "segment_pool", "x=X segments=SegmentIds ; fold=pooltype", translate_segment_pool},
      {"graph_send_recv", "send_u_recv",
       "x=X from=Src_index to=Dst_index count=Out_size|out_size ; fold=reduce_op",
       translate_send_and_receive},
  };
}

}  // namespace sampan::formats
