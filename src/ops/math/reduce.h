// Ops that sum up along axes. Axes in attributes are counted from the front.
#pragma once

#include "ops/op.h"

namespace sampan {

/// Folds the ascending `axes`, keeping the dtype. On booleans, `max` is "any" and `min` is "all".
struct Reduce {
  enum Kind : uint8_t { sum, mean, max, min, product };
  static constexpr const char* name = "reduce";
  Kind kind = sum;
  Ints axes;
  bool keep_axes = false;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
  Values gradient(const Backward& b) const;
  Kept keeps(const Backward& b) const;
};

/// The first place of the largest or smallest element along `axis`, as int64.
struct ArgExtreme {
  static constexpr const char* name = "arg_extreme";
  int axis = 0;
  bool largest = true;
  bool keep_axis = false;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
};

/// Accepts negative axes, in any order.
Value reduce(Reduce::Kind kind, Value x, const Ints& axes, bool keep_axes);

}  // namespace sampan
