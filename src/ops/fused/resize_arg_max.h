#pragma once

#include "ops/nn/resize.h"

namespace sampan::fused {

/// (x [N, H, W, C], sizes?, scales?): the place of each resized pixel's largest channel, as int32 or int64
/// [N, H', W']. The resized map itself, often tens of megabytes, is never written.
struct ResizeArgMax {
  static constexpr const char* name = "resize_arg_max";
  Resize resize;
  DType dtype = DType::i64;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
};

}  // namespace sampan::fused
