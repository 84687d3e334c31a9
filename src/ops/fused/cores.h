// The cores of layers. Maps are [N, H, W, C] unless a core takes any rank up to four.
#pragma once

#include "kernels/weights.h"
#include "ops/conv.h"
#include "ops/fused/layer.h"
#include "ops/pool.h"
#include "ops/resize.h"

namespace sampan::fused {

using CorePointer = std::shared_ptr<const Core>;

/// A constant filter, and what is folded into it: out[c] = sum * scales[c] + bias[c]. Either list may be
/// empty.
struct Filter {
  /// Strided and misaligned as it may be in a file.
  Tensor taps;
  std::vector<float> scales{}, bias{};
};

struct ConvForm {
  /// The input is [N, C, H, W].
  bool planar = false;
  /// Winograd's transform may stand in, where it is faster.
  bool may_transform = false;
  /// False if the maps are known to be a single pixel.
  bool many_pixels = true;
};

CorePointer convolution(kernels::Packer& packer, const Conv& conv, const Filter& filter, ConvForm form = {});
CorePointer transposed_convolution(kernels::Packer& packer, const ConvTranspose& conv, const Filter& filter);
/// x [..., K] times a filter [K, N], at any rank.
CorePointer linear(kernels::Packer& packer, const Filter& filter, bool many_pixels);

/// At any rank.
CorePointer identity();
/// `count` maps joined along their channels, at any rank.
CorePointer join(int count);
/// With no dilation.
CorePointer pooling(const Pool& pool);
/// Nearest or linear. It takes Resize's three inputs.
CorePointer resizing(const Resize& resize);
/// The mean along axis 1 or 2, which is kept.
CorePointer mean_along(int axis);
/// The largest, the mean or the sum along the last axis, which is kept, at any rank.
enum class Fold : uint8_t { largest, mean, sum };
CorePointer fold_channels(Fold fold);

/// For the cores' own use: the input rows under these output rows.
Rows rows_under(Rows rows, const Stepping& stepping, int64_t taps, int64_t height);
/// The samples along spatial `axis`, for a result of `size`, given Resize's inputs.
std::vector<kernels::Tap> resize_taps(const Resize& resize, Inputs in, int axis, int64_t size);
CorePointer depthwise(kernels::Packer& packer, const Conv& conv, const Filter& filter);

}  // namespace sampan::fused
