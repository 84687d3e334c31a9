#pragma once

#include "core/guarded.h"
#include "kernels/weights.h"
#include "ops/fused/layer.h"
#include "ops/nn/conv.h"

namespace sampan::fused {

/// Winograd's F(4x4, 3x3) for one filter: a quarter of the multiplications, for four times the weights. Those
/// are made from the packed filter when a map that is large enough first comes.
///
/// A larger filter is the sum of its 3x3 blocks, the last ones filled up with zeros. A dilated one is a plain
/// filter on each lattice of pixels that lie the dilation apart.
class Winograd {
 public:
  static bool suits(const Conv& conv, const Shape& filter);

  /// `direct` is the packed `filter`, [taps * channels, columns], and must outlive this.
  Winograd(const kernels::Packer& packer, const kernels::Weights& direct, const Shape& filter);

  /// Null if the direct product is the better choice for this map.
  std::unique_ptr<Stage> stage(const Window& window, const Extent& from, const Extent& to) const;

 private:
  /// For each block, row by row, the weights of each element of a transformed tile.
  std::vector<kernels::Weights> transform() const;

  Shape filter_;
  const kernels::Weights& direct_;
  const kernels::Kernels& kernels_;
  std::shared_ptr<Memory> memory_;
  bool may_cross_;
  Guarded<std::vector<kernels::Weights>> transformed_;
};

}  // namespace sampan::fused
