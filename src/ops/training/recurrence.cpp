#include "ops/training/recurrence.h"

#include <cstring>

#include "kernels/kernels.h"
#include "ops/gradients/backward.h"
#include "ops/infer.h"
#include "ops/math/elementwise.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/views.h"

namespace sampan {
namespace {

using kernels::Function;

/// (old cell, new cell, gates, the gradients of the hidden state and the new cell): the gradients of the old
/// cell and of the gates' sums.
struct LstmStepGradient {
  static constexpr const char* name = "lstm_step_gradient";

  Types infer(Inputs in) const { return {{DType::f32, in[0].shape}, {DType::f32, in[2].shape}}; }

  void run(const Call& call) const {
    const int64_t batch = call.input(0).shape()[0], size = call.input(0).shape()[1];
    call.context().parallel_ranges(batch, 16 * size, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        const auto in = [&](int index) { return call.input(index).data<float>() + row * size; };
        float* const d_old = call.output(0).data<float>() + row * size;
        float* const d = call.output(1).data<float>() + 4 * row * size;
        call.context().kernels().pass({Function::tanh, 0, 0, in(1), d_old, 1, size});
        one_row(size, in(0), call.input(2).data<float>() + 4 * row * size, in(3), in(4), d_old, d, d + size,
                d + 2 * size, d + 3 * size);
      }
    });
  }

  /// `d_old` comes holding the tanh of the new cell.
  static void one_row(int64_t size, const float* old, const float* gates, const float* d_hidden,
                      const float* d_new, float* __restrict d_old, float* __restrict d_i,
                      float* __restrict d_f, float* __restrict d_g, float* __restrict d_o) {
    for (int64_t c = 0; c < size; ++c) {
      const float i = gates[c], f = gates[size + c], g = gates[2 * size + c], o = gates[3 * size + c];
      const float squashed = d_old[c], d_cell = d_new[c] + d_hidden[c] * o * (1 - squashed * squashed);
      d_i[c] = d_cell * g * i * (1 - i);
      d_f[c] = d_cell * old[c] * f * (1 - f);
      d_g[c] = d_cell * i * (1 - g * g);
      d_o[c] = d_hidden[c] * squashed * o * (1 - o);
      d_old[c] = d_cell * f;
    }
  }
};

}  // namespace

Types LstmStep::infer(Inputs in) const {
  const DType dtype = in[1].dtype;
  require_rank(in[0], 2, "the cell state");
  require_type(in[0], dtype, in[0].shape, "the cell state");
  const int64_t size = in[0].shape[1], width = size < 0 ? any_size : 4 * size;
  for (int i = 1; i < 5; ++i) {
    if (i < 3) require_type(in[i], dtype, {in[0].shape[0], width}, "the gates for this cell state");
    if (i >= 3 && in.has(i)) require_type(in[i], dtype, {width}, "a bias");
  }
  return {{dtype, in[0].shape}, {dtype, in[0].shape}, {dtype, in[1].shape}};
}

void LstmStep::run(const Call& call) const {
  const int64_t batch = call.input(0).shape()[0], size = call.input(0).shape()[1];
  const auto pass = [&](Function function, const float* in, const float* operand, float* out, int64_t count) {
    call.context().kernels().pass({function, 0, 0, in, out, 1, count, operand, 0, 1});
  };
  call.context().parallel_ranges(batch, 32 * size, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const int64_t at = row * size;
      float* const hidden = call.output(0).data<float>() + at;
      float* const cell = call.output(1).data<float>() + at;
      // The four gates lie side by side, so one pass can cover several.
      float* const i = call.output(2).data<float>() + 4 * at;
      float *const f = i + size, *const g = f + size, *const o = g + size;
      pass(Function::add, call.input(1).data<float>() + 4 * at, call.input(2).data<float>() + 4 * at, i,
           4 * size);
      for (const int bias : {3, 4}) {
        if (call.has(bias)) pass(Function::add, i, call.input(bias).data<float>(), i, 4 * size);
      }
      pass(Function::sigmoid, i, nullptr, i, 2 * size);
      pass(Function::tanh, g, nullptr, g, size);
      pass(Function::sigmoid, o, nullptr, o, size);
      const float* const old = call.input(0).data<float>() + at;
      for (int64_t c = 0; c < size; ++c) cell[c] = f[c] * old[c] + i[c] * g[c];
      pass(Function::tanh, cell, nullptr, hidden, size);
      pass(Function::multiply, hidden, o, hidden, size);
    }
  });
}

Values LstmStep::expand(const Values& in) const {
  Value sum = in[1] + in[2];
  for (size_t bias = 3; bias < in.size(); ++bias) {
    if (in[bias]) sum = sum + in[bias];
  }
  Values gates;
  for (int i = 0; i < 4; ++i)
    gates.push_back(unary(i == 2 ? Unary::tanh : Unary::sigmoid, apply_op(Chunk{1, 4, i}, {sum})));
  const Value cell = gates[1] * in[0] + gates[0] * gates[2];
  return {gates[3] * unary(Unary::tanh, cell), cell, concat(gates, 1)};
}

Values LstmStep::gradient(const Backward& b) const {
  const Values d =
      apply_all(LstmStepGradient{}, {b.in[0], b.out[1], b.out[2], b.gradients[0], b.gradients[1]});
  const Value bias = b.wants(3) || b.wants(4) ? sum_to(d[1], b.in[b.wants(3) ? 3 : 4]) : Value{};
  return {d[0], d[1], d[1], bias, bias};
}

Types Unstack::infer(Inputs in) const {
  require(in[0].rank() > 0 && in[0].shape[0] > 0, "{} has no steps, or an unknown number of them", in[0]);
  Shape part;
  for (int axis = 1; axis < in[0].rank(); ++axis) part.push_back(in[0].shape[axis]);
  return Types(in[0].shape[0], Type{in[0].dtype, part});
}

void Unstack::run(const Call& call) const {
  const Tensor& x = call.input(0);
  const int64_t bytes = call.output().count() * static_cast<int64_t>(size_of(x.dtype()));
  for (int i = 0; i < call.output_count(); ++i)
    std::memcpy(call.output(i).raw(), static_cast<const std::byte*>(x.raw()) + i * bytes, bytes);
}

Values Unstack::expand(const Values& in) const {
  Values parts;
  for (int64_t i = 0; i < in[0].shape()[0]; ++i) parts.push_back(squeeze(slice(in[0], 0, i, i + 1), {0}));
  return parts;
}

Values Unstack::gradient(const Backward& b) const {
  return {stack({b.gradients.begin(), b.gradients.end()}, 0)};
}

}  // namespace sampan
