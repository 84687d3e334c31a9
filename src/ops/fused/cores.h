// The cores of layers. Maps are [N, H, W, C] unless a core takes any rank up to four.
#pragma once

#include "kernels/weights.h"
#include "ops/fused/layer.h"
#include "ops/nn/conv.h"
#include "ops/nn/pool.h"
#include "ops/nn/resize.h"

namespace sampan::fused {

using CorePointer = std::shared_ptr<const Core>;

/// A constant filter, and what is folded into it: out[c] = sum * scales[c] + bias[c]. Either list may be
/// empty.
struct Filter {
  /// Strided and misaligned as it may be in a file.
  Tensor taps;
  std::vector<float> scales{}, bias{};
};

/// Null for an empty list.
inline const float* part_of(const std::vector<float>& list, int64_t first) {
  return list.empty() ? nullptr : &list[first];
}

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

/// The arithmetic of a narrow product: int8, bfloat16 or float16.
struct NarrowForm {
  DType dtype = DType::i8;
  /// For int8, whose filter is int8 too and has all its scales and bias: the code of the input. With none,
  /// the input is floats and each row is quantized by itself.
  CodePointer input{};
};

/// Null if the CPU has no such arithmetic.
const kernels::Dots* dots_for(const kernels::Kernels& kernels, DType dtype);
/// With several groups of one input each, int8 must pass `has_byte_depthwise`.
CorePointer narrow_convolution(kernels::Packer& packer, const NarrowForm& form, const Conv& conv,
                               Filter filter);
CorePointer narrow_linear(kernels::Packer& packer, const NarrowForm& form, Filter filter);
bool has_byte_depthwise(const kernels::Kernels& kernels, const Conv& conv, const Shape& filter);

/// The block of columns, 1 or 2, with which a sparse kernel would beat a dense one that has `dense_speed`
/// times the speed of float32. 0 if it would not.
int sparse_block(const Conv& conv, const Tensor& filter, double dense_speed);
CorePointer sparse_convolution(kernels::Packer& packer, const Filter& filter, int block);

/// From bytes to floats, at any rank.
CorePointer decoding(CodePointer code);
/// From bytes to the mean of each row, as floats [N, H, 1, C].
CorePointer row_means(CodePointer code);
/// From floats [N, planes, H, W] to bytes [N, H, W, 4].
CorePointer encoded_planes(CodePointer code, int planes);
/// A join or a nearest resize of bytes, whose channels come in fours.
CorePointer on_words(CorePointer core);
/// A max pool of bytes, with no dilation.
CorePointer byte_pooling(const Pool& pool);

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

// For the cores' own use:
/// The samples along spatial `axis`, for a result of `size`, given Resize's inputs.
std::vector<kernels::Tap> resize_taps(const Resize& resize, Inputs in, int axis, int64_t size);
CorePointer depthwise(kernels::Packer& packer, const Conv& conv, const Filter& filter);
CorePointer byte_depthwise(kernels::Packer& packer, const Conv& conv, const Filter& filter,
                           const Code& input);

}  // namespace sampan::fused
