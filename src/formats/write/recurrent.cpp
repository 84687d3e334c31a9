// Recurrent, as an `rnn` of one layer and one direction. Our op's input has been projected already, so
// Paddle's gets the identity for that.
#include "ops/sequence/recurrent.h"

#include "formats/write/exporter.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/generate.h"
#include "ops/tensor/index.h"
#include "ops/tensor/views.h"

namespace sampan::formats::writing {
namespace {

const char* mode_of(const Recurrent& op, bool has_extra) {
  const bool is_relu = op.cell == Recurrent::simple && op.candidate == Recurrent::relu;
  require<UnsupportedError>(op.gate == Recurrent::sigmoid && (op.candidate == Recurrent::tanh || is_relu) &&
                                op.squash == Recurrent::tanh && !op.reset_first && !op.gate_admits &&
                                (op.cell == Recurrent::gru || !has_extra),
                            "a cell of Paddle 1");
  constexpr const char* modes[] = {"RNN_TANH", "GRU", "LSTM"};
  return is_relu ? "RNN_RELU" : modes[op.cell];
}

/// Each sequence of x [steps, N, width] backwards, with its padding left where it is.
Value reversed(Value x, Value lengths) {
  if (!lengths) return slice(x, 0, -1, INT64_MIN, -1);
  const Value step = unsqueeze(iota(size_along(x, 0)), {1}), count = size_along(x, 1);
  const Value from = where(binary(Binary::less, step, lengths), lengths - 1 - step, step);
  return apply_op(Gather{0, false}, {flatten(x, 0, 1), from * count + iota(count)});
}

}  // namespace

Values write_recurrent(const Task& task) {
  const auto* op = task.op.as<Recurrent>();
  if (!op) return {};
  Exporter& out = task.out;
  Document& document = task.document();
  const Value lengths = task.optional(2), extra = task.optional(5), steps = task.optional(6);
  const int64_t size = task.in[1].shape()[0], width = op->gates() * size;
  require<UnsupportedError>(task.in[0].rank() == 3 && size > 0, "packed sequences");
  const char* const mode = mode_of(*op, static_cast<bool>(extra));

  const Value x = op->reverse ? reversed(task.in[0], lengths) : task.in[0];
  const auto zeros = [&](Value sizes) { return expand(out.scalar(DType::f32, 0), sizes); };
  Values states;
  for (size_t input = 3; input < (op->cell == Recurrent::lstm ? 5 : 4); ++input) {
    const Value given = task.optional(input);
    states.push_back(unsqueeze(given ? given : zeros(concat({size_along(x, 1), out.ints({size})}, 0)), {0}));
  }
  const Operand side = document.scalar(DType::i64, static_cast<double>(width));
  const Value identity =
      out.add("eye", {side, side}, {dtype_attribute(DType::f32), on_cpu()}, {DType::f32, {width, width}});
  const Value matrix = transpose(steps ? cast(task.in[1], DType::f32) * steps : task.in[1], {1, 0});
  const Value no_bias = zeros(out.ints({width}));
  const Value bias = extra ? concat({zeros(out.ints({2 * size})), extra}, 0) : no_bias;

  const Operand first = document.list(out.operands(states)),
                unused = document.constant(Tensor(DType::u8, {0}));
  const Operands results = document.add_like(
      "rnn",
      {out.operand(x), first, document.list(out.operands({identity, matrix, no_bias, bias})),
       lengths ? out.operand(cast(lengths, DType::i32)) : Operand{}, unused},
      {float32("dropout_prob", 0), flag("is_bidirec", false), int32("input_size", width),
       int32("hidden_size", size), int32("num_layers", 1), word("mode", mode), int32("seed", 0),
       flag("is_test", true)},
      {{0, DType::f32, task.results[0].shape}, unused, first, unused});
  const Value each = out.value(results[0]);
  const Values last = out.values(document.items(results[2]));
  Values values{op->reverse ? reversed(each, lengths) : each, squeeze(last[0], {0})};
  if (op->cell != Recurrent::lstm) return values;
  values.push_back(out.value(
      document.stand_in("cells", "an LSTM's cell at each step", {results[0]}, {}, {task.results[2]})[0]));
  values.push_back(squeeze(last[1], {0}));
  return values;
}

}  // namespace sampan::formats::writing
