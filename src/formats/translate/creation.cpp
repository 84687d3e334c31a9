// Tensors made from numbers and from sizes.

#include "core/numbers.h"
#include "formats/translate.h"
#include "ops/math/elementwise.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/views.h"

namespace sampan::formats {
namespace {

/// The legacy attribute `value` is a float32, so `str_value` holds the same number exactly.
Value fill_value(const Site& op, DType dtype) {
  const std::string digits = op.string("str_value");
  if (digits.empty() || op.has("ValueTensor")) return op.scalar_value("value", dtype, 0);
  if (const std::optional<int64_t> whole = parse_number<int64_t>(digits); whole && dtype == DType::i64) {
    return op.graph().constant(Tensor::copy_of({}, &*whole));
  }
  const std::optional<double> number = parse_number<double>(digits);
  require(number.has_value(), "the value \"{}\" is not a number", digits);
  return op.graph().scalar(dtype, *number);
}

void translate_fill(Site& op) {
  const Value value = fill_value(op, op.dtype("dtype", DType::f32));
  op.set(op.has("shape") ? expand(value, op.ints_value("shape")) : value);
}

void translate_fill_like(Site& op) {
  const Value x = op.input("x");
  op.set(expand(op.scalar_value("value", op.dtype("dtype", x.dtype()), op.variant()), shape_of(x)));
}

void translate_fill_batch(Site& op) {
  const Value x = op.input("x"), sizes = op.ints_value("shape");
  const int64_t length = sizes.shape()[0];
  require(length > 0 && length <= Shape::max_rank, "the shape has {} sizes", length);
  const int from = wrap_axis(op.integer("input_dim_idx", 0), x.rank());
  const int to = wrap_axis(op.integer("output_dim_idx", 0), static_cast<int>(length));
  Value batch = size_along(x, from);
  // Where there are sequences, the batch is their number.
  if (const Values levels = op.lod("x"); from == 0 && !levels.empty()) {
    const Value sequences = size_along(levels.back(), 0) - 1;
    batch = where(binary(Binary::less, sequences, scalar_like(sequences, 0)), batch, sequences);
  }
  const Value shape = concat({slice(sizes, 0, 0, to), batch, slice(sizes, 0, to + 1, length)}, 0);
  op.set(expand(fill_value(op, op.dtype("dtype", DType::f32)), shape));
  op.set_lod(0, {});
}

void translate_int_array(Site& op) { op.set(op.vector_value("value", op.dtype("dtype", DType::i64))); }

void translate_assign_value(Site& op) {
  op.set(reshape(op.vector_value("values", op.dtype("dtype", DType::f32)), op.ints("shape", {})));
}

void translate_shape(Site& op) {
  op.set(cast(shape_of(op.input("x")), op.variant<DType>()));
  op.set_lod(0, {});
}

void translate_meshgrid(Site& op) {
  Values vectors = op.list("x"), lengths;
  require(vectors.size() <= Shape::max_rank, "there are {} inputs", vectors.size());
  for (Value& vector : vectors) {
    vector = reshape(vector, Ints{-1});
    lengths.push_back(size_along(vector, 0));
  }
  const Value shape = concat(lengths, 0);
  for (size_t axis = 0; axis < vectors.size(); ++axis) {
    Ints others;
    for (size_t later = 1; later < vectors.size() - axis; ++later)
      others.push_back(static_cast<int64_t>(later));
    vectors[axis] = expand(unsqueeze(vectors[axis], others), shape);
  }
  op.set_list(0, vectors);
}

}  // namespace

Rules creation_rules() {
  return {
      {"fill_constant", "full full_with_tensor", "value=ValueTensor shape=ShapeTensor|ShapeTensorList",
       translate_fill},
      {"empty", "empty zeros", "shape=ShapeTensor|ShapeTensorList", translate_fill},
      {"fill_any_like fill_zeros_like fill_zeros_like2", "full_like zeros_like empty_like", "x=X value",
       translate_fill_like, 0},
      {"", "ones_like", "x", translate_fill_like, 1},
      {"fill_constant_batch_size_like", "full_batch_size_like", "x=Input ; value", translate_fill_batch},
      {"", "full_int_array", "", translate_int_array},
      {"assign_value", "assign_value",
       "target ; values=fp32_values|fp64_values|int32_values|int64_values|bool_values",
       translate_assign_value},
      {"shape", "shape", "x=Input", translate_shape, static_cast<int>(DType::i32)},
      {"shape64", "shape64", "x=Input", translate_shape, static_cast<int>(DType::i64)},
      {"meshgrid", "meshgrid", "x=X", translate_meshgrid},
  };
}

}  // namespace sampan::formats
