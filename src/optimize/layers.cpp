#include "optimize/layers.h"

#include <algorithm>
#include <cmath>

#include "ops/math/elementwise.h"
#include "ops/math/matmul.h"
#include "ops/math/quantize.h"
#include "ops/tensor/views.h"
#include "optimize/immediate.h"

namespace sampan::optimize {
namespace {

/// The node that makes a value from narrow constants, or null.
const Node* widener_of(const Graph& graph, int id) {
  if (graph.producer(id) < 0) return nullptr;
  const Node& node = graph.nodes()[graph.producer(id)];
  const auto is_fixed = [&](int input) { return input < 0 || graph.is_constant(input); };
  return node.op.as<Dequantize>() && std::ranges::all_of(node.inputs, is_fixed) ? &node : nullptr;
}

bool is_layer(const Graph& graph, const Node& node) {
  const auto* product = node.op.as<MatMul>();
  if (!node.op.as<Conv>() && (!product || product->transpose_a)) return false;
  const int x = node.inputs[0], w = node.inputs[1];
  return (graph.is_constant(w) || widener_of(graph, w)) && !graph.is_constant(x) &&
         graph.type(w).dtype == DType::f32 && graph.type(w).rank() == (product ? 2 : 4) &&
         graph.type(w).shape.count() > 0;
}

/// y * scale + shift, for each channel.
struct Line {
  std::vector<float> scale, shift;

  /// Takes in what `node` does to its input `x`, if that is more of the same.
  bool extend(const Graph& graph, const Node& node, int x) {
    const auto channels = std::ssize(scale);
    std::vector<float> times(channels, 1), plus(channels, 0);
    if (const auto* f = node.op.as<Unary>(); f && f->kind == Unary::affine) {
      times.assign(channels, static_cast<float>(f->a));
      plus.assign(channels, static_cast<float>(f->b));
    } else {
      const auto* g = node.op.as<Binary>();
      if (!g || g->kind > Binary::divide) return false;
      const bool is_left = node.inputs[0] == x, adds = g->kind <= Binary::subtract;
      const Tensor& other = graph.type(node.inputs[is_left ? 1 : 0]).value;
      if (!other.defined() || other.rank() > graph.type(x).rank()) return false;
      if (other.count() != 1 && (other.count() != channels || other.shape().back() != channels)) return false;
      if (!is_left && g->kind != Binary::add && g->kind != Binary::multiply) return false;
      std::vector<float>& numbers = adds ? plus : times;
      numbers = to_floats(other);
      numbers.resize(channels, numbers[0]);
      for (float& v : numbers) v = g->kind == Binary::subtract ? -v : g->kind == Binary::divide ? 1 / v : v;
    }
    for (int64_t c = 0; c < channels; ++c) {
      plus[c] += shift[c] * times[c];
      times[c] *= scale[c];
      if (!std::isfinite(times[c]) || !std::isfinite(plus[c])) return false;
    }
    scale = std::move(times);
    shift = std::move(plus);
    return true;
  }
};

class Folding {
 public:
  Folding(const Graph& graph, Context& context)
      : graph_(graph),
        context_(context),
        rewriter_(graph, nullptr),
        readers_(readers_in(graph)),
        is_folded_(graph.nodes().size()) {}

  passes::GraphPointer finish() && {
    return rewriter_.finish([&](size_t n, const Node& node) {
      if (is_folded_[n]) return;
      if (is_layer(graph_, node)) return fold_layer(node);
      if (is_affine(node)) return fold_affine(node);
      rewriter_.replace(node, rewriter_.to().apply(node.op, rewriter_(node.inputs)));
    });
  }

 private:
  static bool is_affine(const Node& node) {
    const auto* f = node.op.as<Unary>();
    return f && f->kind == Unary::affine;
  }

  /// Folds readers into `line` for as long as there is only one and `may` allows it. Returns the last value.
  int follow(int id, Line& line, FunctionRef<bool(const Node&)> may) {
    while (readers_[id].size() == 1 && readers_[id][0] >= 0) {
      const Node& next = graph_.nodes()[readers_[id][0]];
      if (!may(next) || !line.extend(graph_, next, id)) break;
      is_folded_[readers_[id][0]] = true;
      id = next.outputs[0];
    }
    return id;
  }

  void fold_affine(const Node& node) {
    const Unary& f = *node.op.as<Unary>();
    Line line{{static_cast<float>(f.a)}, {static_cast<float>(f.b)}};
    // A large shift may be meant to cancel before the next factor applies.
    const int last = follow(node.outputs[0], line, [&](const Node& next) {
      return is_affine(next) && graph_.type(node.inputs[0]).dtype == DType::f32 &&
             std::abs(line.shift[0]) <= 16;
    });
    const Unary whole = last == node.outputs[0] ? f : Unary{Unary::affine, line.scale[0], line.shift[0]};
    rewriter_.replace(last, apply_op(whole, rewriter_(node.inputs)));
  }

  void fold_layer(const Node& node) {
    const int64_t outputs = graph_.type(node.outputs[0]).shape.back();
    Line line{std::vector<float>(outputs, 1), std::vector<float>(outputs, 0)};
    const int last = follow(node.outputs[0], line, [](const Node&) { return true; });

    Immediate builder(context_);
    Value filter = builder.enter(graph_.type(node.inputs[1]));
    if (const Node* widener = widener_of(graph_, node.inputs[1])) {
      Values parts;
      for (const int id : widener->inputs) parts.push_back(builder.enter(graph_.type(id)));
      filter = apply_op(widener->op, parts);
    }
    const auto* product = node.op.as<MatMul>();
    if (product && product->transpose_b) filter = transpose(filter, {1, 0});
    if (std::ranges::count(line.scale, 1.f) != outputs) {
      const Value scale = builder.constant(floats_tensor(line.scale));
      filter = filter * (product ? scale : reshape(scale, {-1, 1, 1, 1}));
    }
    Graph& to = rewriter_.to();
    const Value sums =
        apply_op(product ? MatMul{} : node.op, {rewriter_(node.inputs[0]), to.constant(elements_of(filter))});
    rewriter_.replace(last, sums + to.constant(floats_tensor(line.shift)));
  }

  const Graph& graph_;
  Context& context_;
  passes::Rewriter rewriter_;
  std::vector<std::vector<int>> readers_;
  std::vector<bool> is_folded_;
};

passes::GraphPointer without_dead_nodes(const Graph& graph) { return passes::rewrite(graph, {}, nullptr); }

}  // namespace

bool Layer::reads_padding() const {
  return conv && std::ranges::any_of(conv->window, [&](const Stepping& axis) {
           return axis.same ? taps() > 1 : axis.before != 0 || axis.after != 0;
         });
}

std::string Layer::kind() const {
  if (!conv) return "matmul";
  return text("{} {}x{}", is_depthwise() ? "depthwise" : "conv", filter.shape()[2], filter.shape()[3]);
}

Tensor Layer::by_output(const Tensor& like_filter) const {
  return like_filter.strided({outputs(), terms()}, conv ? Shape{terms(), 1} : Shape{1, outputs()});
}

passes::GraphPointer fold_into_weights(const Graph& graph, Context& context) {
  return without_dead_nodes(*Folding(*without_dead_nodes(graph), context).finish());
}

std::vector<Layer> find_layers(const Graph& graph) {
  std::vector<Layer> layers;
  for (int n = 0; n < std::ssize(graph.nodes()); ++n) {
    const Node& node = graph.nodes()[n];
    if (!is_layer(graph, node)) continue;
    layers.push_back({n, node.inputs[0], graph.nodes()[n + 1].inputs[1], node.op.as<Conv>(),
                      graph.type(node.inputs[1]).value});
  }
  return layers;
}

bool is_quantized(const Graph& graph) {
  return std::ranges::any_of(graph.nodes(), [&](const Node& node) {
    return (node.op.as<Quantize>() || node.op.as<QuantizeRows>()) && !graph.is_constant(node.inputs[0]);
  });
}

std::vector<std::vector<int>> readers_in(const Graph& graph) {
  std::vector<std::vector<int>> readers(graph.value_count());
  for (int n = 0; n < std::ssize(graph.nodes()); ++n) {
    for (const int id : graph.nodes()[n].inputs) {
      if (id >= 0) readers[id].push_back(n);
    }
  }
  for (const int id : graph.results()) readers[id].push_back(-1);
  return readers;
}

}  // namespace sampan::optimize
