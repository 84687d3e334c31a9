#include "ops/nn/best_class.h"

#include "kernels/kernels.h"

namespace sampan {

Types BestClass::infer(Inputs in) const {
  require_dtype(in[0], DType::f32, "the input");
  require(in[0].rank() >= 1 && in[0].shape.back() != 0, "{} has no classes", in[0]);
  const Shape rows(std::span(in[0].shape.begin(), in[0].rank() - 1));
  return {{DType::i64, rows}, {DType::f32, rows}};
}

void BestClass::run(const Call& call) const {
  const kernels::Kernels& kernels = call.context().kernels();
  const int64_t classes = call.input(0).shape().back();
  call.context().parallel_ranges(call.output().count(), classes, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const float* row = call.input(0).data<float>() + i * classes;
      const int64_t best = kernels.arg_max(row, classes);
      call.output(0).data<int64_t>()[i] = best;
      call.output(1).data<float>()[i] = softmax ? 1 / kernels.sum_exp(row, classes, row[best]) : row[best];
    }
  });
}

}  // namespace sampan
