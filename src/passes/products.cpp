#include "passes/products.h"

#include <algorithm>
#include <functional>

#include "core/trimmed.h"
#include "ops/fused/winograd.h"
#include "ops/math/matmul.h"
#include "passes/match.h"

namespace sampan::passes {

constexpr bool has_sparse = trimmed::keeps("sparse"), has_halves = trimmed::keeps("half_precision");
constexpr bool has_narrow = has_halves || trimmed::keeps("integer_product");

/// Over that of float32, which a sparse kernel must then beat too.
constexpr double speed_of_16_bits = 1.8;

/// The Conv or the MatMul in an IntegerProduct; any other op is itself.
static Op product_of(const Op& op) {
  const auto* integers = op.as<fused::IntegerProduct>();
  return integers ? integers->product : op;
}

Product::Product(Graph& graph, const Node& node, const kernels::Kernels& kernels, const Liberties& liberties)
    : node_(&node), input_(node.inputs[0]) {
  const Op op = product_of(node.op);
  const Shape &in = graph.type(input_).shape, &filter = graph.type(node.inputs[1]).shape;
  const int64_t columns = graph.type(node.outputs[0]).shape.back(), terms = filter.count() / columns;
  if (node.op.as<fused::IntegerProduct>()) {
    dtype_ = DType::i8;
  } else if (fused::dots_for(kernels, liberties.precision) && !op.as<ConvTranspose>() && terms >= 16 &&
             columns >= 16) {
    if (!has_halves) trimmed::refuse("\n  half_precision");
    dtype_ = liberties.precision;
  }
  if (const auto* conv = op.as<Conv>()) {
    choose_for_conv(graph, *conv, liberties);
  } else {
    // A matrix with one row for each item of the batch is most often a classifier's head, and meets few of
    // them.
    form_.many_pixels = in.rank() > 2 || in[0] > 16;
  }
  // Weights that turn out larger than this take a slab of their own. Integers mostly get four terms to a
  // word.
  const int64_t rows = is_depthwise_ ? terms : terms * static_cast<int64_t>(size_of(dtype_)) / 4;
  room_ = (rows + 4 + rows / 128) * round_up(columns, 16) + rows + 64;
  if (sparse_block_ > 0) room_ = room_ * 2 / 3;
}

void Product::choose_for_conv(Graph& graph, const Conv& conv, const Liberties& liberties) {
  const Type& filter = graph.type(node_->inputs[1]);
  is_depthwise_ = conv.groups > 1 && filter.shape[1] == 1;
  form_.many_pixels = has_many_pixels(graph.type(node_->outputs[0]).shape);
  if (dtype_ == DType::i8) return;

  // A picture is read straight from its planes.
  const Value planes = planes_under(graph.value(input_));
  if (planes && conv.groups == 1 && planes.shape()[2] != 1 && filter.shape[1] <= 4) {
    form_.planar = true;
    input_ = planes.id;
  }

  // Pictures, depthwise filters and squeeze-excite gates are sensitive, and would gain little from 16 bits. A
  // filter of this size meets large maps, where Winograd's transform in float32 is the faster.
  const bool transforms = fused::Winograd::suits(conv, filter.shape) && filter.shape.count(0, 2) <= 128 * 256;
  const bool is_gate = !form_.many_pixels && filter.shape.count() < 1 << 18;
  if (filter.shape[1] < 8 || is_gate || transforms) dtype_ = DType::f32;

  if (has_sparse && liberties.sparse && form_.many_pixels && !form_.planar)
    sparse_block_ = fused::sparse_block(conv, filter.value, dtype_ == DType::f32 ? 1 : speed_of_16_bits);
  if (sparse_block_ > 0) dtype_ = DType::f32;
}

fused::CorePointer Product::make_core(kernels::Packer& packer, fused::Filter filter) const {
  fused::NarrowForm narrow{dtype_};
  if (const auto* integers = node_->op.as<fused::IntegerProduct>()) {
    narrow.input = integers->input;
    filter.scales.resize(integers->steps.size(), 1);
    std::ranges::transform(filter.scales, integers->steps, filter.scales.begin(), std::multiplies());
  }
  const Op op = product_of(node_->op);
  if (const auto* conv = op.as<ConvTranspose>()) return fused::transposed_convolution(packer, *conv, filter);
  if (const auto* conv = op.as<Conv>()) {
    if (has_sparse && sparse_block_ > 0) return fused::sparse_convolution(packer, filter, sparse_block_);
    return !has_narrow || dtype_ == DType::f32 ? fused::convolution(packer, *conv, filter, form_)
                                               : fused::narrow_convolution(packer, narrow, *conv, filter);
  }
  const Tensor w = filter.taps;
  if (op.as<MatMul>()->transpose_b)
    filter.taps = w.strided({w.shape()[1], w.shape()[0]}, {w.strides()[1], w.strides()[0]});
  return !has_narrow || dtype_ == DType::f32 ? fused::linear(packer, filter, form_.many_pixels)
                                             : fused::narrow_linear(packer, narrow, filter);
}

}  // namespace sampan::passes
