#include "ops/nn/linear.h"

#include "kernels/kernels.h"
#include "kernels/matmul.h"
#include "ops/math/elementwise.h"
#include "ops/math/matmul.h"

namespace sampan {

// Only `linear` makes this op, and it has checked the dtypes, the ranks and the bias.
Types Linear::infer(Inputs in) const {
  const Type &x = in[0], &weight = in[1];
  require(may_equal(x.shape.back(), weight.shape[0]), "{} has {} columns, but {} has {} rows", x,
          x.shape.back(), weight, weight.shape[0]);
  Shape shape = x.shape;
  shape.back() = weight.shape[1];
  return {{DType::f32, shape}};
}

void Linear::run(const Call& call) const {
  Context& context = call.context();
  const int64_t k = call.input(1).shape()[0], n = call.input(1).shape()[1], m = call.output().count() / n;
  float* const out = call.output().data<float>();
  const int64_t parts = product_threads(context, m * n, k);
  float* const scratch = context.scratch(kernels::multiply_scratch * parts);
  context.parallel(parts, [&](int64_t part, int) {
    const auto [row, column, rows, columns] = product_block(m, n, part, parts);
    if (rows == 0 || columns == 0) return;
    kernels::multiply(context.kernels(),
                      {.m = rows,
                       .k = k,
                       .n = columns,
                       .a = {call.input(0).data<float>() + row * k, k, 1},
                       .b = {call.input(1).data<float>() + column, n, 1},
                       .c = out + row * n + column,
                       .c_row = n,
                       .bias = call.has(2) ? call.input(2).data<float>() + column : nullptr},
                      scratch + part * kernels::multiply_scratch);
  });
}

Values Linear::expand(const Values& in) const {
  const Value product = matmul(in[0], in[1]);
  return {in.size() > 2 && in[2] ? product + in[2] : product};
}

Value linear(Value x, Value weight, Value bias) {
  const bool is_plain = x.dtype() == DType::f32 && weight.dtype() == DType::f32 && x.rank() >= 2 &&
                        weight.rank() == 2 &&
                        (!bias || (bias.dtype() == DType::f32 && bias.rank() == 1 &&
                                   bias.shape()[0] == weight.shape()[1] && bias.shape()[0] >= 0));
  return is_plain ? apply_op(Linear{}, {x, weight, bias}) : Linear{}.expand({x, weight, bias})[0];
}

}  // namespace sampan
