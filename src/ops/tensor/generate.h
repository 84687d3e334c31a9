// Ops that make a tensor from a few numbers.
#pragma once

#include "ops/op.h"

namespace sampan {

/// (start, end, step), each one element of one dtype: the numbers from `start` up to, but not including,
/// `end`.
struct Range {
  static constexpr const char* name = "range";

  Types infer(Inputs in) const;
  void run(const Call& call) const;
};

/// (sizes): floats that are uniform in [0, 1), or standard normal.
struct Random {
  static constexpr const char* name = "random";
  static constexpr bool is_random = true;
  DType dtype = DType::f32;
  bool normal = false;
  /// With any seed but 0, every run gives the same numbers.
  uint64_t seed = 0;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
};

Value range(Value start, Value end, Value step);
/// 0, 1, ... below `count`, which is one int64.
Value iota(Value count);
/// Each element's place along `axis`, as int64, shaped to broadcast against x.
Value places_along(Value x, int axis);
/// `count` evenly spaced float64 numbers from `start` to `stop`, both included.
Value linspace(Value start, Value stop, Value count);
/// `value` everywhere, in x's shape and dtype.
Value filled_like(Value x, double value);

}  // namespace sampan
