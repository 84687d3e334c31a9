// The parts of a recurrent layer that runs step by step, with gradients.
#pragma once

#include "ops/op.h"

namespace sampan {

/// (cell [batch, size], a [batch, 4 * size], b like a, bias [4 * size]?, another bias?): an LSTM's step,
/// after its products. The sum of the last four holds the gates i, f, g and o. It gives the hidden state, the
/// new cell, and the gates after their activations, through which no gradient flows. `run` takes float32
/// alone.
struct LstmStep {
  static constexpr const char* name = "lstm_step";

  Types infer(Inputs in) const;
  void run(const Call& call) const;
  Values expand(const Values& in) const;
  Values gradient(const Backward& b) const;
  Kept keeps(const Backward&) const { return {.inputs = 1, .outputs = 6}; }
};

/// x[0], x[1] and so on. As slices, each would have a gradient the size of x.
struct Unstack {
  static constexpr const char* name = "unstack";

  Types infer(Inputs in) const;
  void run(const Call& call) const;
  Values expand(const Values& in) const;
  Values gradient(const Backward& b) const;
};

}  // namespace sampan
