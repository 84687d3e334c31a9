#pragma once

#include "ops/fused/code.h"

namespace sampan::fused {

/// (q [B, H, T, D], k [B, H, S, D], v [B, H, S, E], mask?): softmax(scale * q * k^T + mask) * v, in float32,
/// laid out as [B, T, H, E] for the projection that follows. The leading axes broadcast. A block of queries
/// at a time, so that the scores stay in the cache.
struct Attention {
  static constexpr const char* name = "attention";
  static constexpr bool takes_strides = true;
  float scale = 1;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
  double flops(Inputs in, const Types& out) const;
};

/// The same, with the softmax's result encoded and decoded, as Paddle's quantized transformers have it.
struct RoundedAttention {
  static constexpr const char* name = "rounded_attention";
  static constexpr bool takes_strides = true;
  Attention attention;
  /// Both are the same for all channels.
  CodePointer encoding, decoding;

  Types infer(Inputs in) const { return attention.infer(in); }
  void run(const Call& call) const;
  double flops(Inputs in, const Types& out) const { return attention.flops(in, out); }
};

}  // namespace sampan::fused
