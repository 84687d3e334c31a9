// Ops that build a tensor from the elements or the sizes of others. They take every dtype.
#pragma once

#include "ops/op.h"

namespace sampan {

/// The sizes of x, as int64 [rank]. `infer` gives them as the value, or as a partial one.
struct ShapeOf {
  static constexpr const char* name = "shape";

  Types infer(Inputs in) const;
  void run(const Call& call) const;
};

/// Its inputs joined along `axis`.
struct Concat {
  static constexpr const char* name = "concat";
  int axis = 0;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
  Values gradient(const Backward& b) const;
};

Value shape_of(Value x);
/// The size of one axis, as int64 [1].
Value size_along(Value x, int axis);
Value concat(const Values& parts, int axis);
Value stack(const Values& parts, int axis);

}  // namespace sampan
