// An op's `gradient` gives, for each input that is wanted, the gradient of some number with respect to it, in
// that input's shape and dtype; the other entries are absent or left out. It is written in ops, on values
// whose sizes are all known.
#pragma once

#include "ops/op.h"

namespace sampan {

struct Backward {
  /// The op's inputs and outputs. Of floats, only those that `keeps` named have elements: the rest have
  /// sizes. `keeps` itself sees only `wanted`.
  std::span<const Value> in{}, out{};
  /// For each output; zeros for one that nothing used. Absent for an integer output.
  std::span<const Value> gradients{};
  /// A bit for each input, where the last bit stands for all from there on.
  unsigned wanted = 0;

  bool wants(size_t index) const { return (wanted >> (index < 31 ? index : 31) & 1) != 0; }
  Value gradient() const { return gradients[0]; }
  /// For a product of two inputs, each of which is needed for the other's gradient.
  Kept each_other() const { return {(wants(0) ? 2U : 0U) | (wants(1) ? 1U : 0U)}; }
};

/// Undoes a broadcast: sums `gradient` over the axes along which `like` was repeated.
Value sum_to(Value gradient, Value like);
Value reshape_like(Value gradient, Value like);
/// A view of one zero, in `like`'s shape and dtype.
Value zeros_like(Value like);

}  // namespace sampan
