// Matrix products.
#include "formats/translate/activation.h"
#include "ops/math/elementwise.h"
#include "ops/math/matmul.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/views.h"

namespace sampan::formats {
namespace {

/// `x` with its axes from `first` on merged into one.
Value merged_from(Value x, int64_t first) {
  require(first > 0 && first < x.rank(), "{} cannot be made a matrix at axis {}", x.type(), first);
  return first == x.rank() - 1 ? x : flatten(x, static_cast<int>(first), x.rank() - 1);
}

void translate_matmul(Site& op) {
  const Value product = matmul(op.input("x"), op.input("y"), op.flag("transpose_x"), op.flag("transpose_y"));
  const double alpha = op.number("alpha", 1);
  require<UnsupportedError>(op.integer("head_number", 1) == 1, "several heads");
  op.set(alpha == 1 ? product : product * alpha);
}

void translate_mul(Site& op) {
  const Value x = op.input("x"), y = op.input("y");
  const int64_t x_split = op.integer("x_num_col_dims", 1), y_split = op.integer("y_num_col_dims", 1);
  Value matrix = merged_from(y, y_split);
  if (y_split > 1) matrix = flatten(matrix, 0, matrix.rank() - 2);
  const Value product = matmul(merged_from(x, x_split), matrix);
  if (y_split == y.rank() - 1) return op.set(product);
  op.set(reshape(product,
                 concat({slice(shape_of(x), 0, 0, x_split), slice(shape_of(y), 0, y_split, y.rank())}, 0)));
}

void translate_fc(Site& op) {
  const Value x = op.input("x");
  const bool was_matmul = op.string("op_type").starts_with("matmul");
  Value y = matmul(was_matmul ? x : merged_from(x, op.integer("in_num_col_dims", 1)), op.input("W"));
  if (const Value bias = op.optional("Bias")) y = y + (bias.rank() == 1 ? bias : reshape(bias, Ints{-1}));
  op.set(fused_activation(op, "activation_type", y));
}

}  // namespace

Rules product_rules() {
  return {
      {"matmul_v2 matmul bmm", "matmul legacy_matmul bmm",
       "x=X y=Y ; transpose_x=trans_x|transpose_X transpose_y=trans_y|transpose_Y", translate_matmul},
      {"mul", "matmul_with_flatten", "x=X y=Y ; scale_x scale_y scale_out", translate_mul},
      // Lite leaves on it the attributes of the product that it was made from.
      {"fc", "", "x=Input ; in_num_col_dims x_num_col_dims y_num_col_dims alpha scale_x scale_y scale_out",
       translate_fc},
  };
}

}  // namespace sampan::formats
