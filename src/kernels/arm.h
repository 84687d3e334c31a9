#pragma once

namespace sampan::kernels {

/// What the system says that every core has. All false on other processors.
struct ArmFeatures {
  bool neon = false;
  bool dot = false, fp16 = false;   // Armv8.2's dot products of bytes, and its half-precision arithmetic
  bool i8mm = false, bf16 = false;  // Armv8.6's
  /// The length of an SVE vector, or 0 without SVE.
  int sve_bits = 0;
};

ArmFeatures arm_features();

}  // namespace sampan::kernels
