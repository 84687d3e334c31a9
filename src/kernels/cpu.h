#pragma once

namespace sampan::kernels {

/// What every core of this machine has. The features of other kinds of processor are false.
struct CpuFeatures {
  // x86-64. Each implies what it extends.
  bool avx2 = false, avx2_vnni = false;
  bool avx512 = false, avx512_vnni = false, avx512_bf16 = false;
  /// Whether it adds vectors at full speed while it multiplies, so that crossed products pay.
  bool separate_adders = false;

  // Arm.
  bool neon = false;
  bool dot = false, fp16 = false;   // Armv8.2's dot products of bytes, and its half-precision arithmetic
  bool i8mm = false, bf16 = false;  // Armv8.6's
  /// The length of an SVE vector, or 0 without SVE.
  int sve_bits = 0;
};

CpuFeatures cpu_features();

}  // namespace sampan::kernels
