#include "ops/nn/linear.h"

#include <algorithm>

#include "kernels/kernels.h"
#include "kernels/matmul.h"
#include "ops/math/elementwise.h"
#include "ops/math/matmul.h"

namespace sampan {

Types Linear::infer(Inputs in) const {
  const Type &x = in[0], &weight = in[1];
  require(may_equal(x.shape.back(), weight.shape[0]), "{} has {} columns, but {} has {} rows", x,
          x.shape.back(), weight, weight.shape[0]);
  Types out(1);
  out[0].shape = x.shape;
  out[0].shape.back() = weight.shape[1];
  return out;
}

void Linear::run(const Call& call) const {
  Context& context = call.context();
  const int64_t k = call.input(1).shape()[0], n = call.input(1).shape()[1], m = call.output().count() / n;
  float* const out = call.output().data<float>();
  const int64_t parts = static_cast<double>(m * n) * static_cast<double>(k) > 3e5 ? context.threads() : 1;
  float* const scratch = context.scratch(kernels::multiply_scratch * parts);
  context.parallel(parts, [&](int64_t part, int) {
    const auto bound = [&](int64_t i) {
      return std::min(std::max(m, n), round_up(std::max(m, n) * i / parts, 16));
    };
    const int64_t count = bound(part + 1) - bound(part), row = m > n ? bound(part) : 0,
                  column = bound(part) - row;
    if (count == 0) return;
    kernels::multiply(context.kernels(),
                      {.m = m > n ? count : m,
                       .k = k,
                       .n = m > n ? n : count,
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
