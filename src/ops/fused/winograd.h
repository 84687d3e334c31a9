#pragma once

#include "core/guarded.h"
#include "kernels/weights.h"
#include "ops/conv.h"
#include "ops/fused/layer.h"

namespace sampan::fused {

/// Winograd's F(4x4, 3x3) for one filter: a quarter of the multiplications, for four times the weights. Those
/// are made from the packed filter when a map that is large enough first comes.
class Winograd {
 public:
  static bool suits(const Conv& conv, const Shape& filter);

  /// `direct` is [3 * 3 * channels, columns], and must outlive this.
  Winograd(const kernels::Packer& packer, const kernels::Weights& direct);

  /// Null if the direct product is the better choice for this map.
  std::unique_ptr<Stage> stage(const Extent& from, const Extent& to, int64_t top, int64_t left) const;

 private:
  const std::vector<kernels::Weights>& transformed() const;

  const kernels::Weights& direct_;
  const kernels::Kernels& kernels_;
  std::shared_ptr<Memory> memory_;
  bool may_cross_;
  Guarded<std::vector<kernels::Weights>> transformed_;
};

}  // namespace sampan::fused
