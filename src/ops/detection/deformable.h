// Convolution whose taps are moved by predicted amounts (Dai et al., Deformable ConvNets).
#pragma once

#include "ops/nn/window.h"
#include "ops/op.h"

namespace sampan {

/// (x [N, H, W, C], shifts [N, H', W', D · taps · 2], weights [N, H', W', D · taps]?) → [N, H', W', taps ·
/// C].
///
/// What each window of a convolution sees, sampled bilinearly with zeros outside. Each of D equal shares of
/// the channels has its own shift, y then x, and weight for each tap. The last axis runs by group, tap and
/// channel.
struct DeformedWindows {
  static constexpr const char* name = "deformed_windows";
  Stepping down, across;
  int64_t rows = 1, columns = 1;
  int64_t groups = 1, shift_groups = 1;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
};

/// Channels-last, with a filter [out, in / groups, rows, columns] of known sizes. `weights` may be absent.
Value deformable_conv(Value x, Value shifts, Value weights, Value filter, const Window& window,
                      int64_t groups, int64_t shift_groups);

}  // namespace sampan
