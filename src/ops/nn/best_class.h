#pragma once

#include "ops/op.h"

namespace sampan {

/// For float32 x [..., C], two outputs [...]: the first place of each row's largest element, as int64, and
/// that element. After a softmax, the passes merge the two, and no probability but the best is ever written.
struct BestClass {
  static constexpr const char* name = "best_class";
  /// The second output is the largest element of softmax(x).
  bool softmax = false;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
};

}  // namespace sampan
