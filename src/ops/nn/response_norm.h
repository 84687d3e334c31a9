// Local response normalization (LRN), across the channels of a channels-last map.
#pragma once

#include "ops/op.h"

namespace sampan {

/// x / (k + alpha * the sum of the squares of `size` neighbouring channels) ^ beta.
struct ResponseNorm {
  static constexpr const char* name = "response_norm";
  int64_t size = 5;
  /// A window of even size has its odd channel before the centre, not after it.
  bool leans_back = false;
  double alpha = 1e-4, beta = 0.75, k = 1;

  /// How many channels the window holds on either side of its centre.
  int64_t before() const { return (leans_back ? size : size - 1) / 2; }
  int64_t after() const { return size - 1 - before(); }

  Types infer(Inputs in) const;
  void run(const Call& call) const;
  Values expand(const Values& in) const;
  Values gradient(const Backward& b) const;
  Kept keeps(const Backward& b) const;
};

/// (gradient, x): the gradient of x.
struct ResponseNormGradient {
  static constexpr const char* name = "response_norm_gradient";
  ResponseNorm norm;

  Types infer(Inputs in) const { return norm.infer(in); }
  void run(const Call& call) const;
};

/// For any float dtype; the op itself takes float32.
Value response_norm(Value x, const ResponseNorm& norm);

}  // namespace sampan
