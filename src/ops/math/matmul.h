#pragma once

#include "ops/op.h"

namespace sampan {

/// (a [..., M, K], b [..., K, N]), with the leading axes broadcast. A flag swaps an operand's last two axes.
struct MatMul {
  static constexpr const char* name = "matmul";
  static constexpr bool takes_strides = true;
  bool transpose_a = false, transpose_b = false;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
  double flops(Inputs in, const Types& out) const;
  Values gradient(const Backward& b) const;
  Kept keeps(const Backward& b) const;
};

/// Where the matrix at row-major `index` of `batch` starts in a tensor whose leading axes broadcast to that.
int64_t batch_offset(const Tensor& tensor, const Shape& batch, int64_t index);

/// How many threads pay for products that make `outputs` elements in all, each from `terms` terms.
int64_t product_threads(const Context& context, int64_t outputs, int64_t terms);

/// The block of a product's result that one thread computes. It may be empty.
struct ProductBlock {
  int64_t row, column, rows, columns;
};

/// Block `part` of `parts`, which lie along the longer side of a result of `rows` by `columns`.
ProductBlock product_block(int64_t rows, int64_t columns, int64_t part, int64_t parts);

/// The axes before the last two.
Shape batch_of(const Shape& matrices);

/// numpy.matmul, vectors included. A vector ignores its flag.
Value matmul(Value a, Value b, bool transpose_a = false, bool transpose_b = false);

}  // namespace sampan
