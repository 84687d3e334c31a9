// Convolutions, products and pools, forward and backward.
#include "onednn/builder.h"

namespace sampan::onednn {
namespace {

using dnnl::algorithm;
using dnnl::prop_kind;
using Tag = dnnl::memory::format_tag;

/// The same sizes, in a layout for the primitive to choose.
Layout any_like(const Layout& layout) { return {layout.get_dims(), layout.get_data_type(), Tag::any}; }

Layout map_layout(const Ints& sizes) { return channels_second(plain_layout(sizes)); }

Layout blocked_like(const Layout& map, int block) {
  constexpr Tag tags[][3] = {{Tag::nCw8c, Tag::nChw8c, Tag::nCdhw8c},
                             {Tag::nCw16c, Tag::nChw16c, Tag::nCdhw16c}};
  return {map.get_dims(), map.get_data_type(), tags[block == 16][map.get_ndims() - 3]};
}

Ints taps_of(const Tensor& filter) { return {filter.sizes.begin() + 2, filter.sizes.end()}; }

/// [out, in / groups, taps...] as [groups, out / groups, in / groups, taps...].
Ints grouped(Ints filter, int64_t groups) {
  if (groups == 1) return filter;
  filter[0] /= groups;
  filter.insert(filter.begin(), groups);
  return filter;
}

Layout with_axes_swapped(const Layout& layout, int first) {
  std::vector<int> places(layout.get_ndims());
  std::iota(places.begin(), places.end(), 0);
  std::swap(places[first], places[first + 1]);
  return layout.permute_axes(places);
}

algorithm pooling_of(const Node& node) {
  if (node.op.starts_with("max")) return algorithm::pooling_max;
  return std::ranges::max(node.integers("counted")) > 0 ? algorithm::pooling_avg_include_padding
                                                        : algorithm::pooling_avg_exclude_padding;
}

}  // namespace

/// A node's window as oneDNN counts it, between a `wide` map and the `narrow` one with a cell for each
/// window.
struct Window {
  Ints taps, strides, gaps, before, after;

  /// One cell, along each of `axes`.
  explicit Window(int axes)
      : taps(axes, 1), strides(axes, 1), gaps(axes, 0), before(axes, 0), after(axes, 0) {}

  Window(const Node& node, Ints tap_counts, const Ints& wide, const Ints& narrow)
      : taps(std::move(tap_counts)), strides(node.integers("strides")), before(node.integers("before")) {
    for (size_t axis = 0; axis < taps.size(); ++axis) {
      const int64_t dilation = node.integers("dilations")[axis];
      const int64_t reach = (narrow[axis + 1] - 1) * strides[axis] + (taps[axis] - 1) * dilation + 1;
      gaps.push_back(dilation - 1);
      after.push_back(std::max(reach - before[axis] - wide[axis + 1],
                               std::min<int64_t>(0, node.integers("after")[axis])));
      if (node.op != "conv_transpose") after.back() = std::max<int64_t>(after.back(), 0);
    }
  }
};

void Builder::convolution(const Node& node) {
  const bool is_transposed = node.op == "conv_transpose";
  const Tensor &in = graph_.input(node), &filter = graph_.input(node, 1), &out = graph_.output(node);
  const int64_t groups = node.integer("groups");
  const Window w(node, taps_of(filter), (is_transposed ? out : in).sizes, (is_transposed ? in : out).sizes);
  Value weights = plain(node.inputs[1], grouped(filter.sizes, groups));
  if (is_transposed) weights.layout = with_axes_swapped(weights.layout, groups > 1);
  convolve(node, weights, w);
}

void Builder::convolve(const Node& node, const Value& weights, const Window& w) {
  const bool is_transposed = node.op == "conv_transpose";
  const Tensor& out = graph_.output(node);
  const Value x = channels_second(values_[node.inputs[0]]);
  Tail tail = tail_after(node, true, true);
  const Layout bias = tail.bias < 0 ? Layout() : plain_layout({out.sizes.back()}),
               result = map_layout(out.sizes);

  std::vector<Describe> ways;
  const auto add_way = [&](const Layout& from, const Layout& to) {
    ways.emplace_back([&, from, to](const dnnl::primitive_attr& wanted) -> dnnl::primitive_desc {
      if (is_transposed) {
        return dnnl::deconvolution_forward::primitive_desc(
            engine_, prop_kind::forward_inference, algorithm::deconvolution_direct, from,
            any_like(weights.layout), bias, to, w.strides, w.gaps, w.before, w.after, wanted, true);
      }
      return dnnl::convolution_forward::primitive_desc(
          engine_, prop_kind::forward_inference, algorithm::convolution_direct, from,
          any_like(weights.layout), bias, to, w.strides, w.gaps, w.before, w.after, wanted, true);
    });
  };
  // The layout that the map already has comes first, so that no reorder stands between two layers.
  if (shared_.block > 0) {
    add_way(blocked_like(x.layout, shared_.block), blocked_like(result, shared_.block));
    add_way(any_like(x.layout), blocked_like(result, shared_.block));
  }
  if (!x.is_view) add_way(x.layout, x.layout.get_inner_nblks() > 0 ? any_like(result) : result);
  add_way(any_like(x.layout), any_like(result));

  const dnnl::primitive_desc chosen = choose(ways, tail);
  const Value source = schedule_->reordered(x, chosen.src_desc(0));
  if (!x.is_view) values_[node.inputs[0]] = channels_last(source);
  add_with_tail(
      chosen,
      {{DNNL_ARG_SRC, source}, {DNNL_ARG_WEIGHTS, schedule_->reordered(weights, chosen.weights_desc(0))}},
      tail);
}

void Builder::filter_gradient(const Node& node) {
  const Tensor& filter = graph_.output(node);
  const Window w(node, taps_of(filter), graph_.input(node).sizes, graph_.input(node, 1).sizes);
  const Value x = channels_second(values_[node.inputs[0]]), g = channels_second(values_[node.inputs[1]]);
  const Layout weights = plain_layout(grouped(filter.sizes, node.integer("groups")));
  const dnnl::convolution_forward::primitive_desc forward(
      engine_, prop_kind::forward_training, algorithm::convolution_direct, any_like(x.layout),
      any_like(weights), any_like(g.layout), w.strides, w.gaps, w.before, w.after);
  const dnnl::convolution_backward_weights::primitive_desc backward(
      engine_, algorithm::convolution_direct, any_like(x.layout), any_like(weights), any_like(g.layout),
      w.strides, w.gaps, w.before, w.after, forward, attributes());
  const Value result = schedule_->temporary(backward.diff_weights_desc());
  schedule_->add(backward, {{DNNL_ARG_SRC, schedule_->reordered(x, backward.src_desc())},
                            {DNNL_ARG_DIFF_DST, schedule_->reordered(g, backward.diff_dst_desc())},
                            {DNNL_ARG_DIFF_WEIGHTS, result}});
  values_[node.outputs[0]] = schedule_->reordered(result, weights);
  values_[node.outputs[0]].layout = plain_layout(filter.sizes);
}

void Builder::matmul(const Node& node) {
  const Tensor& out = graph_.output(node);
  if (const Tensor& filter = graph_.input(node, 1); filter.data && filter.rank() == 2 && out.rank() >= 3 &&
                                                    out.rank() <= 5 && !node.integer("transpose_a")) {
    // As a convolution of one tap it is faster by a third with AVX2, whose registers suit those panels.
    Ints sizes = filter.sizes;
    sizes.resize(out.rank(), 1);
    Value weights = plain(node.inputs[1], sizes);
    if (!node.integer("transpose_b")) weights.layout = with_axes_swapped(weights.layout, 0);
    settled(node.inputs[0]);
    return convolve(node, weights, Window(out.rank() - 2));
  }
  const auto factor = [&](int index, const char* flag) {
    const Ints sizes = lifted(graph_.input(node, index).sizes, out.rank());
    Value value = values_[node.inputs[index]];
    if (value.layout.get_dims() != sizes || value.layout.get_inner_nblks() > 0)
      value = plain(node.inputs[index], sizes);
    if (node.integer(flag)) value.layout = with_axes_swapped(value.layout, out.rank() - 2);
    // oneDNN's reorder turns a small matrix faster than its product does.
    const bool is_turned =
        out.rank() > 2 && value.layout.get_strides().back() != 1 && !schedule_->is_constant(value);
    return is_turned ? schedule_->reordered(value, plain_layout(value.layout.get_dims())) : value;
  };
  const Value a = factor(0, "transpose_a"), b = factor(1, "transpose_b");
  Tail tail = tail_after(node, true, false);
  const Layout bias = tail.bias < 0 ? Layout() : plain_layout(lifted({out.sizes.back()}, out.rank()));
  const auto way = [&](const Layout& left, const Layout& right) -> Describe {
    return [&, left, right](const dnnl::primitive_attr& wanted) {
      return dnnl::matmul::primitive_desc(engine_, left, right, bias, plain_layout(out.sizes), wanted, true);
    };
  };
  const bool packs = schedule_->is_constant(b);
  const dnnl::primitive_desc chosen =
      choose({way(a.layout, packs ? any_like(b.layout) : b.layout),
              way(plain_layout(a.layout.get_dims()),
                  packs ? any_like(b.layout) : plain_layout(b.layout.get_dims()))},
             tail);
  add_with_tail(chosen,
                {{DNNL_ARG_SRC, schedule_->reordered(a, chosen.src_desc(0))},
                 {DNNL_ARG_WEIGHTS, schedule_->reordered(b, chosen.weights_desc(0))}},
                tail);
}

/// With padding, oneDNN divides by all of a window's taps, but Paddle leaves out those too far past the map.
Value Builder::reweighted(const Node& node, const Ints& map, const Value& pooled) {
  if (pooling_of(node) != algorithm::pooling_avg_include_padding) return pooled;
  Ints sizes = pooled.layout.get_dims();
  sizes[0] = sizes[1] = 1;
  std::vector<float> factors = {1};
  for (size_t axis = 0; axis + 2 < sizes.size(); ++axis) {
    const int64_t taps = node.integers("taps")[axis], limit = map[axis + 1] + node.integers("counted")[axis];
    std::vector<float> wider;
    for (const float factor : factors) {
      for (int64_t i = 0; i < sizes[axis + 2]; ++i) {
        const int64_t start = i * node.integers("strides")[axis] - node.integers("before")[axis];
        const int64_t counted = std::min(taps, (limit - start - 1) / node.integers("dilations")[axis] + 1);
        wider.push_back(factor * static_cast<float>(taps) / static_cast<float>(counted));
      }
    }
    factors = std::move(wider);
  }
  if (std::ranges::max(factors) == 1) return pooled;
  return combine(algorithm::binary_mul, pooled, schedule_->table(std::move(factors), plain_layout(sizes)),
                 pooled.layout);
}

void Builder::pool(const Node& node) {
  const Ints &in = graph_.input(node).sizes, &out = graph_.output(node).sizes;
  const Window w(node, node.integers("taps"), in, out);
  const Value x = channels_second(settled(node.inputs[0]));
  const dnnl::pooling_forward::primitive_desc forward(engine_, prop_kind::forward_inference, pooling_of(node),
                                                      x.layout, any_like(map_layout(out)), w.strides, w.taps,
                                                      w.gaps, w.before, w.after, attributes());
  const Value y = schedule_->temporary(forward.dst_desc());
  schedule_->add(forward, {{DNNL_ARG_SRC, x}, {DNNL_ARG_DST, y}});
  values_[node.outputs[0]] = channels_last(reweighted(node, in, y));
}

void Builder::pool_gradient(const Node& node) {
  const Ints &pooled = graph_.input(node).sizes, &map = graph_.output(node).sizes;
  const Window w(node, node.integers("taps"), map, pooled);
  const Value g = reweighted(node, map, channels_second(plain(node.inputs[0]))),
              result = schedule_->temporary(map_layout(map));
  const dnnl::pooling_forward::primitive_desc forward(engine_, prop_kind::forward_training, pooling_of(node),
                                                      result.layout, g.layout, w.strides, w.taps, w.gaps,
                                                      w.before, w.after, attributes());
  Schedule::Arguments arguments = {{DNNL_ARG_DIFF_DST, g}, {DNNL_ARG_DIFF_SRC, result}};
  if (node.inputs.size() == 2) {
    // Where the largest cells are is found again.
    arguments.emplace_back(DNNL_ARG_WORKSPACE, schedule_->temporary(forward.workspace_desc()));
    schedule_->add(forward, {{DNNL_ARG_SRC, channels_second(plain(node.inputs[1]))},
                             {DNNL_ARG_DST, schedule_->temporary(g.layout)},
                             arguments.back()});
  }
  schedule_->add(
      dnnl::pooling_backward::primitive_desc(engine_, pooling_of(node), result.layout, g.layout, w.strides,
                                             w.taps, w.gaps, w.before, w.after, forward, attributes()),
      std::move(arguments));
  values_[node.outputs[0]] = channels_last(result);
}

void Builder::pool_whole(const Node& node) {
  Ints sizes = graph_.input(node).sizes;
  const Ints taps(sizes.begin() + 1, sizes.end() - 1), zeros(taps.size(), 0);
  std::fill(sizes.begin() + 1, sizes.end() - 1, 1);
  const Value x = channels_second(settled(node.inputs[0]));
  const dnnl::pooling_forward::primitive_desc forward(
      engine_, prop_kind::forward_inference,
      node.op == "reduce_max" ? algorithm::pooling_max : algorithm::pooling_avg_exclude_padding, x.layout,
      any_like(map_layout(sizes)), taps, taps, zeros, zeros, zeros, attributes());
  Value y = schedule_->temporary(forward.dst_desc());
  schedule_->add(forward, {{DNNL_ARG_SRC, x}, {DNNL_ARG_DST, y}});
  if (!node.integer("keep_axes")) {
    y = schedule_->reordered(y, map_layout(sizes));
    y.layout = plain_layout(graph_.output(node).sizes);
  }
  values_[node.outputs[0]] = channels_last(y);
}

// oneDNN has optimized pooling for every layout of a map, but reduction only for the last axes.
void Builder::reduce(const Node& node) {
  const Tensor &in = graph_.input(node), &out = graph_.output(node);
  if (covers_map(node.integers("axes"), in.rank())) return pool_whole(node);
  if (in.count() == out.count()) return reshape(node);
  const Value x = plain(node.inputs[0], {1, out.count(), in.count() / out.count()});
  const Value y = schedule_->temporary(plain_layout({1, out.count(), 1}));
  const algorithm fold = node.op == "reduce_max" ? algorithm::reduction_max : algorithm::reduction_mean;
  schedule_->add(dnnl::reduction::primitive_desc(engine_, fold, x.layout, y.layout, 0, 0, attributes()),
                 {{DNNL_ARG_SRC, x}, {DNNL_ARG_DST, y}});
  values_[node.outputs[0]] = {y.buffer, plain_layout(out.sizes)};
}

}  // namespace sampan::onednn
