// Quantization. A factor, a step or a zero is float32: one number, or one for each place along `axis`. Zeros
// are whole numbers, and 0 if absent. The portable passes keep these ops, even on constants.
#pragma once

#include "ops/op.h"

namespace sampan {

/// (x, factor, zero?): clamp(round(x * factor) + zero, low, high), as the narrowest signed integers that hold
/// the range. The factor is the inverse of the step, and is given as such because dividing would round
/// differently.
struct Quantize {
  static constexpr const char* name = "quantize";
  int axis = 0;
  int32_t low = -128, high = 127;
  /// Halves go to the even integer, not away from zero.
  bool to_even = true;

  Types infer(Inputs in) const;
  Values expand(const Values& in) const;
};

/// (integers, step, zero?): (integers - zero) * step, as float32. The integers may be held as floats; and
/// with a step of 1, this is how a graph holds 16-bit floats as weights.
struct Dequantize {
  static constexpr const char* name = "dequantize";
  int axis = 0;

  Types infer(Inputs in) const;
  Values expand(const Values& in) const;
};

/// x [..., K] → int8 [..., K], steps [..., 1]. Each row's largest magnitude becomes 127.
struct QuantizeRows {
  static constexpr const char* name = "quantize_rows";

  Types infer(Inputs in) const;
  Values expand(const Values& in) const;
};

}  // namespace sampan
