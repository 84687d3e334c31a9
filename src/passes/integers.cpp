// From the portable graph's quantize and dequantize nodes to bytes, and to products of integers. Whatever has
// no integer kernel is left to compute in floats, which gives the same answers.
#include <algorithm>
#include <cmath>

#include "graph/control.h"
#include "kernels/dot_weights.h"
#include "ops/fused/attention.h"
#include "ops/math/elementwise.h"
#include "ops/math/matmul.h"
#include "ops/math/quantize.h"
#include "ops/sequence/recurrent.h"
#include "ops/tensor/index.h"
#include "ops/tensor/views.h"
#include "passes/bytes.h"
#include "passes/products.h"

namespace sampan::passes {
namespace {

/// Weights that are int8 times a step for each output channel.
struct IntegerWeights {
  Tensor integers;
  std::vector<float> steps{1};

  /// `integers` stays undefined if they are no such thing. Paddle often stores the integers as floats.
  IntegerWeights(Value weights, int output_axis) {
    if (const Made<Dequantize> scaled(weights); scaled) {
      if (!is_constant(scaled[1]) || (scaled[1].rank() > 0 && scaled->axis != output_axis)) return;
      if (scaled[2] && (!is_constant(scaled[2]) ||
                        std::ranges::any_of(to_floats(scaled[2].type().value), std::identity())))
        return;
      steps = to_floats(scaled[1].type().value);
      weights = scaled[0];
    }
    if (!is_constant(weights) || weights.shape().count() == 0) return;
    steps.resize(weights.shape()[output_axis], float{steps[0]});
    if (weights.dtype() == DType::i8) integers = weights.type().value;
    if (weights.dtype() != DType::f32) return;
    const std::vector<float> floats = to_floats(weights.type().value);
    if (!std::ranges::all_of(floats,
                             [](float w) { return w >= -128 && w <= 127 && w == static_cast<int>(w); }))
      return;
    integers = Tensor(DType::i8, weights.shape());
    std::ranges::copy(floats, integers.data<int8_t>());
  }
};

/// What QuantizeRows read, if `x` is its integers times its steps.
Value rounded_rows(Value x) {
  const Made<Binary> product(x);
  const Made<Cast> integers(product && product->kind == Binary::multiply ? product[0] : Value{});
  const Made<QuantizeRows> rows(integers[0]), steps(product[1]);
  return rows && steps && rows[0].id == steps[0].id && integers[0].dtype() == DType::i8 &&
                 x.dtype() == DType::f32
             ? rows[0]
             : Value{};
}

/// A picture is quantized straight from its planes, to four bytes a pixel.
void read_planes(Bytes& x, Tensor& filter) {
  // The transpose to channels-last may stand after the encoding or before it.
  const Value encoded_planes = planes_under(x.value);
  const Made<fused::Encode> encode(encoded_planes ? encoded_planes : x.value);
  const Value planes = encoded_planes ? encode[0] : planes_under(encode[0]);
  const Shape shape = filter.shape();
  if (!planes || shape[1] > 4) return;
  const int64_t channels = encode->code->channels();
  if (channels > 0 && (encoded_planes || channels != shape[1])) return;
  x.value = apply_op(fused::Layer{fused::encoded_planes(encode->code, static_cast<int>(shape[1]))}, {planes});
  std::vector<float> zeros = x.code->zeros(0, shape[1]);
  zeros.resize(4);
  x.code = std::make_shared<fused::Code>(std::vector{x.code->scale(0)}, zeros);
  const Tensor wider(DType::i8, {shape[0], 4, shape[2], shape[3]});
  copy_elements(filter, wider.strided(shape, wider.strides()));
  filter = wider;
}

/// Rows of a quantized table are looked up first, so that the table stays small.
Value looked_up(const Gather& gather, Value table, Value indices) {
  const Made<Dequantize> scaled(table);
  if (!scaled || !is_constant(scaled[0]) || scaled[2] || is_constant(indices)) return {};
  Value steps = scaled[1];
  if (steps.rank() > 0) {
    if (scaled->axis < gather.axis) return {};
    Ints sizes(table.rank() - gather.axis, 1);
    sizes[scaled->axis - gather.axis] = -1;
    steps = reshape(steps, sizes);
    steps = scaled->axis == gather.axis ? apply_op(Gather{0, gather.wraps}, {steps, indices})
                                        : squeeze(steps, {0});
  }
  return cast(apply_op(gather, {scaled[0], indices}), DType::f32) * steps;
}

/// Attention whose weights are quantized on their way to the values.
Value rounded_attention(const Op& op, const Values& in) {
  const Made<fused::Decode> decode(in[0]);
  const Made<fused::Encode> encode(decode[0]);
  if (!encode || encode->code->channels() > 0 || decode->code->channels() > 0) return {};
  const Values plain = fuse_attention(op, {encode[0], in[1]});
  if (plain.empty()) return {};
  const Made<Transpose> turn(plain[0]);
  const Made<fused::Attention> attention(turn[0]);
  const fused::RoundedAttention rounded{*attention, encode->code, decode->code};
  return apply_op(*turn, {apply_op(rounded, {attention[0], attention[1], attention[2], attention[3]})});
}

class Integers {
 public:
  Integers(const Graph& graph, Context& context, const Liberties& liberties)
      : rewriter_(graph, &context), context_(context), liberties_(liberties) {}

  GraphPointer finish() && {
    return rewriter_.finish([&](size_t, const Node& node) {
      Values in = rewriter_(node.inputs);
      // These wait for their readers, which may want the integers.
      if ((node.op.as<Dequantize>() && is_constant(in[0])) || node.op.as<QuantizeRows>())
        return rewriter_.replace(node, rewriter_.to().apply(node.op, in));
      if (const Value out = on_weights(node.op, in)) return rewriter_.replace(node, {out});
      for (Value& input : in) input = folded(input);
      if (const Value out = on_maps(node.op, in)) return rewriter_.replace(node, {out});
      if (const auto* f = node.op.as<Recurrent>();
          f && in[1].dtype() == DType::i8 && is_constant(in[1]) && is_constant(in[6]))
        return rewriter_.replace(
            node, apply_all(PackedRecurrent(*f, in[1].type().value, in[6].type().value, context_), in));
      rewriter_.replace(node, rewriter_.copy(node, in, [&](Graph& block) {
        return Integers(block, context_, liberties_).finish();
      }));
    });
  }

 private:
  /// Floats in place of weights that waited in vain.
  Value folded(Value x) {
    const Made<Dequantize> weights(x);
    if (!weights) return x;
    Value& floats = folded_[x.id];
    if (!floats) floats = weights->expand({weights[0], weights[1], weights[2]})[0];
    return floats;
  }

  Value on_weights(const Op& op, const Values& in) {
    if (const auto* gather = op.as<Gather>()) return looked_up(*gather, in[0], in[1]);
    if (const auto* conv = op.as<Conv>(); conv && in[0].rank() == 4) return convolved(*conv, in);
    const auto* product = op.as<MatMul>();
    if (!product || product->transpose_a || in[0].rank() > 4 || in[1].rank() != 2) return {};
    const Value rows = rounded_rows(in[0]);
    const Bytes x = rows ? Bytes{rows} : Bytes::of(in[0]);
    if (!x || (x.code && !x.code->has_one_scale())) return {};
    const int output_axis = product->transpose_b ? 0 : 1;
    IntegerWeights weights(in[1], output_axis);
    if (!weights.integers.defined() ||
        !fits(x, in[1].shape()[1 - output_axis], in[1].shape()[1 - output_axis]))
      return {};
    for (float& step : weights.steps) step *= x.code ? x.code->scale(0) : 1;
    return multiplied(op, x, std::move(weights));
  }

  Value on_maps(const Op& op, const Values& in) {
    if (in.empty() || !in[0] || is_constant(in[0])) return {};
    return op.as<MatMul>() ? rounded_attention(op, in) : moves_.apply(op, in);
  }

  Value convolved(const Conv& conv, const Values& in) {
    Bytes x = Bytes::of(in[0]);
    if (!x) return {};
    IntegerWeights weights(in[1], 0);
    if (!weights.integers.defined()) return {};
    const Shape filter = weights.integers.shape();
    const bool is_depthwise = conv.groups > 1 && filter[1] == 1;
    if (!fits(x, filter[1] * conv.groups, filter.count(1, 4))) return {};
    if (is_depthwise ? !fused::has_byte_depthwise(context_.kernels(), conv, filter)
                     : !x.code->has_one_scale())
      return {};
    // Padding needs a byte that stands for zero. With a stride, a lone window may overhang a small map too.
    const auto [least, largest] = x.code->zero_range();
    const auto pads = [](const Stepping& axis) {
      return axis.same || axis.before + axis.after > 0 || axis.stride > 1;
    };
    if ((least < 0 || largest > 255) && (is_depthwise || std::ranges::any_of(conv.window, pads))) return {};
    // A sparse kernel takes the integers as floats, so it must beat all the terms of a dot product.
    if (liberties_.sparse && has_many_pixels(in[0].shape()) &&
        fused::sparse_block(conv, weights.integers, 0.9 * context_.kernels().integers->terms) > 0)
      return {};
    for (int64_t c = 0; c < filter[0]; ++c) weights.steps[c] *= x.code->scale(is_depthwise ? c : 0);
    if (conv.groups == 1) read_planes(x, weights.integers);
    return multiplied(conv, x, std::move(weights));
  }

  /// Whether the code is for so many channels, and a sum of so many terms has room in 32 bits.
  static bool fits(const Bytes& x, int64_t channels, int64_t terms) {
    if (!x.code) return terms <= kernels::DotWeights::max_terms;
    const auto [least, largest] = x.code->zero_range();
    return static_cast<float>(terms) * std::max(255 - least, largest) <=
               255 * kernels::DotWeights::max_terms &&
           (x.code->channels() == 0 || x.code->channels() == channels);
  }

  Value multiplied(const Op& op, const Bytes& x, IntegerWeights weights) {
    return apply_op(fused::IntegerProduct{op, x.code, std::move(weights.steps)},
                    {x.value, rewriter_.to().constant(weights.integers)});
  }

  Rewriter rewriter_;
  Context& context_;
  const Liberties& liberties_;
  ByteMoves moves_;
  std::map<int, Value> folded_;
};

bool has_quantization(const Graph& graph) {
  return std::ranges::any_of(graph.nodes(), [&](const Node& node) {
    const Op& op = node.op;
    if (op.as<Quantize>() || op.as<Dequantize>() || op.as<QuantizeRows>()) return true;
    if (op.as<Recurrent>()) return graph.type(node.inputs[1]).dtype == DType::i8;
    return std::ranges::any_of(blocks_of(op), [](const auto& block) { return has_quantization(*block); });
  });
}

}  // namespace

GraphPointer to_integers(GraphPointer graph, Context& context, const Liberties& liberties) {
  return has_quantization(*graph) ? Integers(*graph, context, liberties).finish() : graph;
}

}  // namespace sampan::passes
