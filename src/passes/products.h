// Choosing the kernels for a convolution or a linear layer with constant weights.
#pragma once

#include "ops/fused/cores.h"
#include "passes/passes.h"

namespace sampan::passes {

/// False if a convolution's result is known to be a single pixel.
inline bool has_many_pixels(const Shape& map) { return map[1] != 1 || map[2] != 1; }

/// The choice for one node.
class Product {
 public:
  /// `node` is a Conv, a ConvTranspose, a MatMul or an IntegerProduct.
  Product(Graph& graph, const Node& node, const kernels::Kernels& kernels, const Liberties& liberties);

  /// The value that its core reads.
  int input() const { return input_; }
  /// About how many floats its packed weights take.
  int64_t room() const { return room_; }
  /// Whether its core can add a map of bytes.
  bool adds_bytes() const { return dtype_ == DType::i8 && !is_depthwise_; }

  fused::CorePointer make_core(kernels::Packer& packer, fused::Filter filter) const;

 private:
  void choose_for_conv(Graph& graph, const Conv& conv, const Liberties& liberties);

  const Node* node_;
  int input_;
  DType dtype_ = DType::f32;
  int sparse_block_ = 0;
  bool is_depthwise_ = false;
  fused::ConvForm form_{.may_transform = true};
  int64_t room_ = 0;
};

}  // namespace sampan::passes
