#pragma once

#include "ops/op.h"

namespace sampan {

/// (a [..., M, K], b [..., K, N]), with the leading axes broadcast. A flag swaps an operand's last two axes.
struct MatMul {
  static constexpr const char* name = "matmul";
  bool transpose_a = false, transpose_b = false;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
  double flops(Inputs in, const Types& out) const;
};

/// numpy.matmul, vectors included. A vector ignores its flag.
Value matmul(Value a, Value b, bool transpose_a = false, bool transpose_b = false);

}  // namespace sampan
