// Symmetric quantization. A factor or a step is float32: one number, or one for each place along `axis`.
#pragma once

#include "ops/op.h"

namespace sampan {

/// (x, factor): clamp(round(x * factor), low, high), as the narrowest signed integers that hold the range.
/// The factor is the inverse of the step, and is given as such because dividing would round differently.
struct Quantize {
  static constexpr const char* name = "quantize";
  int axis = 0;
  int32_t low = -128, high = 127;
  /// Halves go to the even integer, not away from zero.
  bool to_even = true;

  Types infer(Inputs in) const;
  Values expand(const Values& in) const;
};

/// (integers, step): their product, as float32. The integers may be held as floats.
struct Dequantize {
  static constexpr const char* name = "dequantize";
  int axis = 0;

  Types infer(Inputs in) const;
  Values expand(const Values& in) const;
};

}  // namespace sampan
