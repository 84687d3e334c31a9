// Arithmetic along each of a batch of packed sequences, in float32 or float64.
#pragma once

#include "ops/sequence/offsets.h"

namespace sampan {

/// (x [rows, ...], offsets) → [N, ...]. An empty sequence gives `filler`.
struct SequencePool {
  enum Kind : uint8_t { sum, mean, sum_over_root_length, max, first, last };
  static constexpr const char* name = "sequence_pool";
  Kind kind = mean;
  double filler = 0;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
};

/// The softmax of each sequence of `x`.
Value sequence_softmax(Value x, Value offsets);

}  // namespace sampan
