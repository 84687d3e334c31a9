// Recurrent layers: today's `rnn` on padded sequences, and the old `gru` and `lstm` on packed ones.
#include "ops/sequence/recurrent.h"

#include "formats/translate/offsets.h"
#include "ops/infer.h"
#include "ops/math/matmul.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/views.h"

namespace sampan::formats {
namespace {

// Part `index` of `count` along the last axis.
Value part(Value x, int64_t index, int64_t count) { return apply_op(Chunk{x.rank() - 1, count, index}, {x}); }

// The equal parts of the last axis, in another order.
Value reordered(Value x, const Ints& order) {
  Values parts;
  for (const int64_t index : order) parts.push_back(part(x, index, std::ssize(order)));
  return concat(parts, -1);
}

Recurrent read_mode(const Site& op) {
  switch (op.choice("mode", {"RNN_TANH", "RNN_RELU", "GRU", "LSTM"})) {
    case 0: return {};
    case 1: return {.candidate = Recurrent::relu};
    case 2: return {Recurrent::gru};
    default: return {Recurrent::lstm};
  }
}

// The weights are the input's and the state's matrix of each layer and direction, then their biases likewise.
void translate_rnn(Site& op) {
  Recurrent layer = read_mode(op);
  const int64_t layers = op.integer("num_layers", 1), directions = op.flag("is_bidirec") ? 2 : 1;
  const Values weights = op.list("weights"), states = op.list("states");
  const int64_t cells = std::ssize(weights) / 4;
  require(layers >= 1 && layers <= cells && std::ssize(weights) == 4 * layers * directions,
          "{} weights do not suit {} layers in {} directions", weights.size(), layers, directions);
  const size_t kinds = layer.cell == Recurrent::lstm ? 2 : 1;
  require(states.size() == kinds, "there are {} first states, not {}", states.size(), kinds);
  for (const Value state : states)
    require_type(state.type(), DType::f32, {cells, any_size, any_size}, "the first state");
  const Value lengths = op.has("lengths") ? cast(op.input("lengths"), DType::i64) : Value{};

  Value x = op.input("x");
  require_rank(x.type(), 3, "the input");
  std::vector<Values> last(kinds);
  Values outputs;
  for (int64_t cell = 0; cell < cells; ++cell) {
    layer.reverse = cell % directions == 1;
    const auto first = [&](size_t kind) {
      return kind < kinds ? squeeze(slice(states[kind], 0, cell, cell + 1), {0}) : Value{};
    };
    Value bias = weights[2 * (cells + cell) + 1], gated_bias;
    if (layer.cell == Recurrent::gru) {  // The reset gate multiplies the last third.
      gated_bias = part(bias, 2, 3);
      bias = concat({part(bias, 0, 3), part(bias, 1, 3), gated_bias * 0}, 0);
    }
    const Value gates = matmul(x, weights[2 * cell], false, true) + (weights[2 * (cells + cell)] + bias);
    const Values results = apply_all(
        layer, {gates, transpose(weights[2 * cell + 1], {1, 0}), lengths, first(0), first(1), gated_bias});
    for (size_t kind = 0; kind < kinds; ++kind) last[kind].push_back(results[2 * kind + 1]);
    outputs.push_back(results[0]);
    if (std::ssize(outputs) == directions) x = concat(std::exchange(outputs, {}), -1);
  }
  op.set(0, x);
  Values stacked;
  for (const Values& kind : last) stacked.push_back(stack(kind, 0));
  op.set_list(2, stacked);
}

// Layers that were made in a static program move their weights into one buffer, for cuDNN's sake.
void translate_coalesce_tensor(Site& op) {
  require<UnsupportedError>(op.flag("copy_data"), "the tensors must keep their elements");
  op.set_list(0, op.list("x"));
}

Recurrent::Activation named_activation(const Site& op, std::string_view name,
                                       Recurrent::Activation fallback) {
  if (!op.has(name)) return fallback;
  return static_cast<Recurrent::Activation>(op.choice(name, {"identity", "sigmoid", "tanh", "relu"}));
}

// The old GRU's weight is declared [H, 3H], but holds a matrix [H, 2H] for the update and reset gates and
// then one [H, H] for the candidate.
std::pair<Value, Value> split_gru_weight(Value weight) {
  const int64_t size = weight.rank() == 2 ? weight.shape()[0] : 0;
  require(size > 0 && weight.shape()[1] == 3 * size, "the weight must be [H,3H], not {}", weight.type());
  const Value rows = reshape(weight, {3 * size, size});
  return {reshape(slice(rows, 0, 0, 2 * size), {size, 2 * size}), slice(rows, 0, 2 * size, 3 * size)};
}

Value biased_input(const Site& op) {
  return op.has("bias") ? op.input("x") + op.input("bias") : op.input("x");
}

void translate_gru(Site& op) {
  const Recurrent layer{.cell = Recurrent::gru,
                        .reverse = op.flag("is_reverse"),
                        .gate = named_activation(op, "gate_activation", Recurrent::sigmoid),
                        .candidate = named_activation(op, "activation", Recurrent::tanh),
                        .reset_first = true,
                        .gate_admits = !op.flag("origin_mode")};
  const auto [gates, candidate] = split_gru_weight(op.input("weight"));
  op.set(3, apply_op(layer, {reordered(biased_input(op), {1, 0, 2}),
                             concat({reordered(gates, {1, 0}), candidate}, 1), row_offsets(op, "x"),
                             op.optional("h")}));
}

Value activated(Value x, int64_t code) {
  require(code >= Recurrent::identity && code <= Recurrent::relu, "there is no activation number {}", code);
  constexpr Unary::Kind kinds[] = {Unary::sigmoid, Unary::tanh, Unary::relu};
  return code == Recurrent::identity ? x : unary(kinds[code - 1], x);
}

void translate_gru_unit(Site& op) {
  const Value x = biased_input(op), h = op.input("h");
  const auto [gate_weights, candidate_weights] = split_gru_weight(op.input("weight"));
  const Value gates = activated(concat({part(x, 0, 3), part(x, 1, 3)}, -1) + matmul(h, gate_weights),
                                op.integer("gate_activation", Recurrent::sigmoid));
  const Value update = part(gates, 0, 2), reset = part(gates, 1, 2) * h;
  const Value candidate =
      activated(part(x, 2, 3) + matmul(reset, candidate_weights), op.integer("activation", Recurrent::tanh));
  op.set(0, concat({gates, candidate}, -1));
  op.set(1, reset);
  op.set(2, op.flag("origin_mode") ? candidate + update * (h - candidate) : h + update * (candidate - h));
}

// The old LSTM has the candidate before the input gate. Its bias ends with the peepholes, if there are any.
void translate_lstm(Site& op) {
  const Recurrent layer{.cell = Recurrent::lstm,
                        .reverse = op.flag("is_reverse"),
                        .gate = named_activation(op, "gate_activation", Recurrent::sigmoid),
                        .candidate = named_activation(op, "candidate_activation", Recurrent::tanh),
                        .squash = named_activation(op, "cell_activation", Recurrent::tanh)};
  Value bias = flatten(op.input("bias"), 0, -1), peepholes;
  if (op.flag("use_peepholes", true)) {
    require(bias.shape()[0] > 0 && bias.shape()[0] % 7 == 0, "with peepholes the bias must be [1,7H], not {}",
            op.input("bias").type());
    const int64_t size = bias.shape()[0] / 7;
    peepholes = slice(bias, 0, 4 * size, 7 * size);
    bias = slice(bias, 0, 0, 4 * size);
  }
  const Ints order{1, 2, 0, 3};
  const Values results =
      apply_all(layer, {reordered(op.input("x") + bias, order), reordered(op.input("weight"), order),
                        row_offsets(op, "x"), op.optional("h"), op.optional("c"), peepholes});
  op.set(0, results[0]);
  op.set(1, results[2]);
}

}  // namespace

Rules recurrent_rules() {
  return {
      {"rnn", "rnn",
       "x=Input states=PreState weights=WeightList lengths=SequenceLength dropout_state ; "
       "input_size hidden_size dropout_prob seed -> Out _ State",
       translate_rnn},
      {"coalesce_tensor", "coalesce_tensor",
       "x=Input ; dtype use_align align_size size_of_dtype user_defined_size_of_dtype -> Output",
       translate_coalesce_tensor},
      {"gru", "gru", "x=Input h=H0 weight=Weight bias=Bias -> _ _ _ Hidden", translate_gru},
      {"gru_unit", "gru_unit", "x=Input h=HiddenPrev weight=Weight bias=Bias -> Gate ResetHiddenPrev Hidden",
       translate_gru_unit},
      {"lstm", "lstm", "x=Input h=H0 c=C0 weight=Weight bias=Bias -> Hidden Cell", translate_lstm},
  };
}

}  // namespace sampan::formats
