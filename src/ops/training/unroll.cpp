#include "ops/training/unroll.h"

#include "ops/math/formulas.h"
#include "ops/math/matmul.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/views.h"
#include "ops/training/recurrence.h"

namespace sampan {
namespace {

/// From h, and c for an LSTM, to the next ones.
Values next_states(const Recurrent& layer, Value x, Value weights, Value bias, const Values& states) {
  const Value h = states[0], product = matmul(h, weights);
  if (layer.cell == Recurrent::lstm) {
    const Values out = apply_all(LstmStep{}, {states[1], x, product, {}, {}});
    return {out[0], out[1]};
  }
  if (layer.cell == Recurrent::simple)
    return {unary(layer.candidate == Recurrent::relu ? Unary::relu : Unary::tanh, x + product)};
  const auto part = [](Value gates, int64_t index) { return apply_op(Chunk{1, 3, index}, {gates}); };
  const auto gate = [&](int64_t index) {
    return unary(Unary::sigmoid, part(x, index) + part(product, index));
  };
  const Value candidate = unary(Unary::tanh, part(x, 2) + gate(0) * (part(product, 2) + bias));
  return {candidate + gate(1) * (h - candidate)};
}

/// Whether the layer is as Paddle's `rnn` makes them: padded, with first states and the usual gates.
bool is_rnn_op(const Recurrent& layer, const Values& in) {
  const bool is_relu = layer.cell == Recurrent::simple && layer.candidate == Recurrent::relu;
  return in.size() == 6 && in[0].rank() == 3 && in[3] && (layer.cell != Recurrent::lstm || in[4]) &&
         static_cast<bool>(in[5]) == (layer.cell == Recurrent::gru) && layer.gate == Recurrent::sigmoid &&
         (is_relu || layer.candidate == Recurrent::tanh) && layer.squash == Recurrent::tanh &&
         !layer.reset_first && !layer.gate_admits;
}

}  // namespace

Values unroll(const Recurrent& layer, const Values& in) {
  require<UnsupportedError>(is_rnn_op(layer, in), "this kind of recurrent layer has no gradient");
  const Value lengths = in[2];
  const Values steps = apply_all(Unstack{}, {in[0]});
  Values states{in[3]};
  if (layer.cell == Recurrent::lstm) states.push_back(in[4]);
  std::vector<Values> histories(states.size(), Values(steps.size()));
  for (size_t done = 0; done < steps.size(); ++done) {
    const size_t t = layer.reverse ? steps.size() - 1 - done : done;
    const Values next = next_states(layer, steps[t], in[1], in[5], states);
    const Value is_live =
        lengths ? unsqueeze(binary(Binary::greater, lengths, static_cast<double>(t)), {1}) : Value{};
    for (size_t i = 0; i < states.size(); ++i) {
      histories[i][t] = lengths ? where(is_live, next[i], 0) : next[i];
      states[i] = lengths ? where(is_live, next[i], states[i]) : next[i];
    }
  }
  Values out;
  for (size_t i = 0; i < states.size(); ++i) out.insert(out.end(), {stack(histories[i], 0), states[i]});
  return out;
}

}  // namespace sampan
