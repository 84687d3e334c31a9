// Quantization that a file records as scales in an op's attributes, with no ops of its own: Lite's int8
// kernels, and int8 or int16 weights that have a `<weight>_quant_scale`. Site adds the ops for it, so
// translations see only floats.
#pragma once

#include "formats/parse/program.h"

namespace sampan::formats {

/// `value`, which `variable` holds in `slot`, dequantized if the op has steps for it.
Value decode_input(const Site& op, const Slot& slot, int variable, Value value);
/// An op's first output, quantized if Lite chose a kernel for it that gives int8.
Value encode_output(const Site& op, Value value);
/// int8 as Lite makes it on Arm: halves go away from zero, and the range is symmetric.
Value quantize_as_lite(Value x, float step);

}  // namespace sampan::formats
