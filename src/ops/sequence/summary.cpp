#include "ops/sequence/summary.h"

#include <algorithm>
#include <cmath>

#include "ops/math/elementwise.h"
#include "ops/sequence/rows.h"

namespace sampan {
namespace {

template <class T>
void pool_rows(SequencePool::Kind kind, const T* x, int64_t length, int64_t width, T* y) {
  std::copy_n(kind == SequencePool::last ? x + (length - 1) * width : x, width, y);
  if (kind == SequencePool::first || kind == SequencePool::last) return;
  for (const T* row = x + width; row < x + length * width; row += width) {
    for (int64_t i = 0; i < width; ++i)
      y[i] = kind == SequencePool::max ? std::max(y[i], row[i]) : y[i] + row[i];
  }
  if (kind == SequencePool::sum || kind == SequencePool::max) return;
  const T divisor = kind == SequencePool::mean ? static_cast<T>(length) : std::sqrt(static_cast<T>(length));
  for (int64_t i = 0; i < width; ++i) y[i] /= divisor;
}

template <class T>
void pool_sequences(const SequencePool& op, const Call& call) {
  const Tensor& x = call.input(0);
  const Sequences sequences = Sequences::packed(call.input(1), x.shape()[0]);
  const int64_t width = x.shape().count(1, x.rank());
  T* y = call.output().data<T>();
  for (int64_t i = 0; i < sequences.count(); ++i, y += width) {
    if (sequences.length(i) == 0) {
      std::fill_n(y, width, static_cast<T>(op.filler));
    } else {
      pool_rows(op.kind, x.data<T>() + sequences.row(i) * width, sequences.length(i), width, y);
    }
  }
}

}  // namespace

Types SequencePool::infer(Inputs in) const {
  require(in[0].rank() > 0 && (in[0].dtype == DType::f32 || in[0].dtype == DType::f64),
          "the sequences must be rows of float32 or float64, not {}", in[0]);
  Shape shape = in[0].shape;
  shape[0] = count_sequences(in[1]);
  return {{in[0].dtype, shape}};
}

void SequencePool::run(const Call& call) const {
  call.input(0).dtype() == DType::f32 ? pool_sequences<float>(*this, call)
                                      : pool_sequences<double>(*this, call);
}

Value sequence_softmax(Value x, Value offsets) {
  const Value lengths = lengths_of(offsets);
  const auto for_each_row = [&](SequencePool::Kind kind, Value rows) {
    return apply_op(SequenceRepeat{}, {apply_op(SequencePool{kind}, {rows, offsets}), {}, lengths});
  };
  const Value weights = unary(Unary::exp, x - for_each_row(SequencePool::max, x));
  return weights / for_each_row(SequencePool::sum, weights);
}

}  // namespace sampan
