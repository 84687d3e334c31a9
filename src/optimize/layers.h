// The products with constant weights, which are what gets quantized.
#pragma once

#include "ops/nn/conv.h"
#include "passes/rewrite.h"

namespace sampan::optimize {

/// A convolution of planes, or rows times a matrix [terms, outputs]. The next node adds its bias.
struct Layer {
  int node = -1;
  /// Value ids.
  int input = -1, bias = -1;
  /// Null for a matrix.
  const Conv* conv = nullptr;
  Tensor filter{};

  int output_axis() const { return conv ? 0 : 1; }
  int64_t outputs() const { return filter.shape()[output_axis()]; }
  int64_t groups() const { return conv ? conv->groups : 1; }
  int64_t taps() const { return conv ? filter.shape().count(2, 4) : 1; }
  /// The products in one output's sum: channel by channel, and within a channel tap by tap.
  int64_t terms() const { return filter.count() / outputs(); }
  bool is_depthwise() const { return groups() > 1 && groups() == outputs() && terms() == taps(); }
  bool reads_padding() const;

  /// Such as "conv 3x3".
  std::string kind() const;
  /// A view [outputs, terms] of a dense tensor in the filter's shape.
  Tensor by_output(const Tensor& like_filter) const;
};

/// Gives each layer dense float32 weights and a bias of its own, with every scale and shift of whole channels
/// that follows it folded in. Other runs of scalar arithmetic become one affine function.
passes::GraphPointer fold_into_weights(const Graph& graph, Context& context);

/// The layers of a graph that `fold_into_weights` made, outside its inner blocks.
std::vector<Layer> find_layers(const Graph& graph);

/// Whether it quantizes any activation, outside its inner blocks.
bool is_quantized(const Graph& graph);

/// For each value, the nodes that read it, once for each time that they do. A result is read by node -1.
std::vector<std::vector<int>> readers_in(const Graph& graph);

}  // namespace sampan::optimize
