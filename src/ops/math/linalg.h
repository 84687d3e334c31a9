// Ops on stacks of square float matrices [..., n, n]. They compute in float64.
#pragma once

#include "ops/op.h"

namespace sampan {

/// (a, b [..., n, m]): the x for which a x = b, with the leading axes broadcast. A singular `a` is an error.
struct Solve {
  static constexpr const char* name = "solve";

  Types infer(Inputs in) const;
  void run(const Call& call) const;
  Values gradient(const Backward& b) const;
  Kept keeps(const Backward& b) const;
};

/// The pivots [..., n] of Gaussian elimination, as float64, signed so that their product is the determinant.
/// Only that product has a meaning, and the gradient holds only for functions of it.
struct Pivots {
  static constexpr const char* name = "pivots";

  Types infer(Inputs in) const;
  void run(const Call& call) const;
  Values gradient(const Backward& b) const;
  Kept keeps(const Backward& b) const;
};

/// The lower triangular L for which L transpose(L) = a. It is an error if `a` is not positive definite.
struct Cholesky {
  static constexpr const char* name = "cholesky";

  Types infer(Inputs in) const;
  void run(const Call& call) const;
  Values gradient(const Backward& b) const;
  Kept keeps(const Backward& b) const;
};

/// The identity matrix that suits a stack of square ones.
Value identity_like(Value a);
Value inverse(Value a);
Value swap_last_axes(Value x);

}  // namespace sampan
