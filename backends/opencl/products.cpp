// Convolutions and matrix products.
#include "opencl/ops.h"

namespace sampan::backend::opencl {
namespace {

Work tiles_of(int64_t across, int64_t down, int64_t depth) {
  return {Work::tiles, {static_cast<size_t>(across), static_cast<size_t>(down)}, static_cast<size_t>(depth)};
}

/// Constant weights: [outputs, inputs / groups, taps], or with `inputs_first` [inputs, outputs / groups,
/// taps].
struct Filter {
  const Tensor& tensor;
  int64_t inputs, outputs, groups;
  bool inputs_first;

  int64_t taps() const { return tensor.count() / (inputs / groups * outputs); }
  /// The first input channel that an output reads.
  int64_t first_input(int64_t output) const { return output / (outputs / groups) * (inputs / groups); }
};

/// A filter as kernels/tile.cl wants it. Each block of outputs reads `depth` slices, which cover its groups.
struct Packed {
  std::vector<Block> blocks;
  int64_t depth = 0;
  Storage* weights;

  Packed(Planner& planner, const Filter& filter) : blocks(ceil_div(filter.outputs, 8)) {
    for (int64_t o = 0; o < filter.outputs; ++o) {
      const int64_t end = filter.first_input(o) + filter.inputs / filter.groups;
      depth = std::max(depth, slices_of(end) - filter.first_input(o / 8 * 8) / 4);
    }
    for (int64_t b = 0; b < std::ssize(blocks); ++b)
      blocks[b].first_slice =
          static_cast<cl_int>(std::min(filter.first_input(8 * b) / 4, slices_of(filter.inputs) - depth));
    const int64_t texels = std::ssize(blocks) * filter.taps() * depth * 8;
    planner.context().check_texels(texels);
    const std::string layout =
        (filter.inputs_first ? "inputs first/" : "outputs first/") + std::to_string(filter.groups);
    weights = planner.packed(filter.tensor, layout, [&] { return pack(filter, texels); });
  }

  std::vector<float> pack(const Filter& filter, int64_t texels) const {
    const int64_t taps = filter.taps(), inputs = filter.inputs / filter.groups,
                  outputs = filter.outputs / filter.groups;
    const int64_t step = filter.inputs_first ? outputs * taps : taps;
    std::vector<float> lanes(texels * 4);
    for (int64_t o = 0; o < filter.outputs; ++o) {
      const int64_t first = filter.first_input(o), skipped = first - int64_t{4} * blocks[o / 8].first_slice;
      const float* from = static_cast<const float*>(filter.tensor.data) +
                          (filter.inputs_first ? first * outputs + o % outputs : o * inputs) * taps;
      for (int64_t tap = 0; tap < taps; ++tap) {
        float* to = &lanes[((o / 8 * taps + tap) * depth * 4 + skipped) * 8 + o % 8];
        for (int64_t i = 0; i < inputs; ++i) to[8 * i] = from[i * step + tap];
      }
    }
    return lanes;
  }
};

Storage* pack_depthwise(Planner& planner, const Filter& filter) {
  return planner.packed(filter.tensor, "depthwise", [&] {
    const int64_t taps = filter.taps(), row = slices_of(filter.outputs) * 4;
    std::vector<float> lanes(taps * row);
    for (int64_t i = 0; i < filter.outputs * taps; ++i)
      lanes[i % taps * row + i / taps] = static_cast<const float*>(filter.tensor.data)[i];
    return lanes;
  });
}

Pending pointwise(Planner& planner, const Value& x, const Filter& filter, const Ints& sizes) {
  const Packed packed(planner, filter);
  const int64_t rows = rows_of(sizes);
  return {"pointwise",
          tiles_of(std::ssize(packed.blocks), ceil_div(rows, 4), packed.depth),
          sizes,
          {x.storage, packed.weights, rows, slices_of(filter.inputs), packed.depth, filter.outputs},
          packed.blocks};
}

void check_convolution(const Graph& graph, const Node& node) {
  check_plane(graph, node);
  // The weight behind a "dequantize", which this device declines, will come as floats.
  const Tensor* filter = &graph.input(node, 1);
  if (filter->producer >= 0 && graph.nodes[filter->producer].op == "dequantize")
    filter = &graph.input(graph.nodes[filter->producer]);
  decline_unless(filter->role == SAMPAN_DEV_WEIGHT || filter->role == SAMPAN_DEV_DERIVED,
                 "the filter is not constant");
}

Pending convolution(Planner& planner, const Node& node) {
  const Value x = planner.texels(node.inputs[0]);
  const Ints& sizes = planner.graph().output(node).sizes;
  const bool is_transposed = node.op == "conv_transpose";
  const Filter filter{planner.graph().input(node, 1), x.channels, sizes.back(), node.integer("groups"),
                      is_transposed};
  decline_unless(filter.tensor.data, "the filter is not constant");
  const Ints from = plane_of(x.sizes()), to = plane_of(sizes), stride = pair_of(node.integers("strides"));
  const Ints before = pair_of(node.integers("before"), 0);
  const int64_t lines = sizes[0] * to[1], channels = filter.outputs;

  Pending layer{.sizes = sizes};
  if (!is_transposed && filter.groups == filter.inputs && filter.groups == channels) {
    const int64_t line_tiles = ceil_div(to[0], 4);
    layer = {"depthwise",
             tiles_of(slices_of(channels), lines * line_tiles, filter.taps()),
             sizes,
             {x.storage, pack_depthwise(planner, filter), line_tiles, channels},
             std::vector<Block>(ceil_div(channels, 8))};
  } else if (filter.taps() == 1 && from == to && stride == Ints{1, 1} && before == Ints{0, 0}) {
    return pointwise(planner, x, filter, sizes);
  } else {
    const Packed packed(planner, filter);
    const int64_t line_tiles = ceil_div(to[0], 4 * stride[0]) * std::min(stride[0], to[0]),
                  rows = rows_of(sizes);
    layer = {is_transposed ? "transposed" : "convolve",
             tiles_of(std::ssize(packed.blocks), is_transposed ? lines * line_tiles : ceil_div(rows, 4),
                      filter.taps() * packed.depth),
             sizes,
             {x.storage, packed.weights, is_transposed ? line_tiles : rows, slices_of(filter.inputs),
              packed.depth, channels},
             packed.blocks};
  }
  const Ints taps = pair_of({filter.tensor.sizes.begin() + 2, filter.tensor.sizes.end()});
  layer.arguments.insert(layer.arguments.end(),
                         {from, to, taps, stride, pair_of(node.integers("dilations")), before});
  return layer;
}

void plan_convolution(Planner& planner, const Node& node) {
  planner.set(node.outputs[0], convolution(planner, node));
}

Value swapped(Value x) {
  std::swap(x.view.sizes.back(), x.view.sizes.end()[-2]);
  std::swap(x.view.strides.back(), x.view.strides.end()[-2]);
  return x;
}

Pending multiply(Planner& planner, const Value& x, const Value& y, const Ints& sizes) {
  const Operand left = planner.operand(x, sizes, 2), right = planner.operand(y, sizes, 2);
  const int64_t rows = sizes.end()[-2], depth = x.sizes().back(), channels = sizes.back();
  return {"multiply",
          tiles_of(ceil_div(channels, 8), count_of(leading(sizes, 2)) * ceil_div(rows, 4), slices_of(depth)),
          sizes,
          {left.storage, leading(left.spread, 2), right.storage, leading(right.spread, 2), rows, depth,
           channels}};
}

void plan_matmul(Planner& planner, const Node& node) {
  const auto operand = [&](int index, const char* flag) {
    return node.integer(flag) ? swapped(planner.value(node.inputs[index]))
                              : planner.texels(node.inputs[index]);
  };
  const Ints& sizes = planner.graph().output(node).sizes;
  const Tensor& weights = planner.graph().input(node, 1);
  const Value x = operand(0, "transpose_a");
  if (weights.data && count_of(leading(weights.sizes, 2)) == 1) {
    const Filter filter{weights, x.sizes().back(), sizes.back(), 1, !node.integer("transpose_b")};
    return planner.set(node.outputs[0], pointwise(planner, planner.texels(x), filter, sizes));
  }
  planner.set(node.outputs[0], multiply(planner, x, operand(1, "transpose_b"), sizes));
}

void plan_attention(Planner& planner, const Node& node) {
  const Ints& out = planner.graph().output(node).sizes;
  const Ints sizes{out[0], out[2], out[1], planner.graph().input(node, 2).sizes[2]};
  // The mask may have more queries or keys than q and k, which then broadcast.
  const auto rows = [&](int index, int64_t count) {
    const Value x = planner.value(node.inputs[index]);
    return x.as(x.view.expanded({x.sizes()[0], x.sizes()[1], count, x.sizes()[3]}));
  };
  Pending scores = multiply(planner, rows(0, sizes[2]), swapped(rows(1, sizes[3])), sizes);
  scores.then("affine", node.real("scale"));
  if (node.inputs[3] >= 0) scores.then("add", planner.operand(planner.texels(node.inputs[3]), sizes));
  const Value weights = softmax(planner, planner.launch(std::move(scores)));
  const Value heads = planner.launch(
      multiply(planner, weights, planner.value(node.inputs[2]), {out[0], out[2], out[1], out[3]}));
  planner.set(node.outputs[0], heads.as(heads.view.transposed({0, 2, 1, 3})));
}

constexpr Op ops[] = {
    {"conv", check_convolution, plan_convolution},
    {"conv_transpose", check_convolution, plan_convolution},
    {"matmul", check_floats, plan_matmul},
    {"attention", check_floats, plan_attention},
};

}  // namespace

std::span<const Op> product_ops() { return ops; }

}  // namespace sampan::backend::opencl
