#include "devices/fold.h"

#include <algorithm>
#include <cmath>

#include "core/memory.h"
#include "ops/math/elementwise.h"
#include "ops/math/matmul.h"
#include "ops/nn/conv.h"
#include "passes/rewrite.h"

namespace sampan::devices {
namespace {

/// x * scale + shift for each channel.
struct Affine {
  std::vector<double> scale, shift;
};

class Folding {
 public:
  Folding(const Graph& graph, const Pins& pins, Memory& memory, bool adopt)
      : graph_(graph),
        pins_(pins),
        memory_(memory),
        rewriter_(graph, nullptr),
        only_reader_(graph.value_count(), unread),
        taken_(graph.nodes().size()) {
    if (adopt) rewriter_.adopt_constants(memory);
    for (int n = 0; n < std::ssize(graph.nodes()); ++n) {
      for (const int id : graph.nodes()[n].inputs) {
        if (id >= 0 && rewriter_.is_live(n)) only_reader_[id] = only_reader_[id] == unread ? n : shared;
      }
    }
    for (const int id : graph.results()) only_reader_[id] = shared;
  }

  passes::GraphPointer finish() && {
    return rewriter_.finish([&](size_t n, const Node& node) {
      if (taken_[n]) return;
      const int axis = pins_.holds(graph_, node) ? -1 : channel_axis(node);
      if (axis >= 0) return fold_into_filter(node, axis);
      if (!join_affines(node)) rewriter_.replace(node, rewriter_.to().apply(node.op, rewriter_(node.inputs)));
    });
  }

 private:
  static constexpr int unread = -1, shared = -2;

  /// For a layer with a constant filter, the filter's axis of output channels.
  int channel_axis(const Node& node) const {
    if (node.inputs.size() < 2 || !graph_.is_constant(node.inputs[1])) return -1;
    const Type& filter = graph_.type(node.inputs[1]);
    if (filter.dtype != DType::f32 || filter.shape.count() == 0) return -1;
    if (node.op.as<Conv>()) return 0;
    if (const auto* f = node.op.as<ConvTranspose>()) return f->groups == 1 ? 1 : -1;
    const auto* product = node.op.as<MatMul>();
    return product && filter.rank() == 2 ? !product->transpose_b : -1;
  }

  /// Follows the scales and shifts after a value, and returns the last one's result.
  int follow(int id, Affine& affine) {
    while (only_reader_[id] >= 0) {
      const Node& next = graph_.nodes()[only_reader_[id]];
      if (pins_.holds(graph_, next) || !absorb(next, id, affine)) break;
      taken_[only_reader_[id]] = true;
      id = next.outputs[0];
    }
    return id;
  }

  bool absorb(const Node& node, int x, Affine& affine) const {
    const size_t channels = affine.scale.size();
    std::vector<double> times = {1}, plus = {0};
    if (const auto* f = node.op.as<Unary>(); f && f->kind == Unary::affine) {
      times = {f->a}, plus = {f->b};
    } else if (const auto* g = node.op.as<Binary>(); g && g->kind <= Binary::divide) {
      const bool is_left = node.inputs[0] == x;
      const int id = node.inputs[is_left ? 1 : 0];
      const Type& other = graph_.type(id);
      const int64_t count = other.shape.count();
      if (!graph_.is_constant(id) || other.rank() > graph_.type(x).rank() ||
          (g->kind == Binary::divide && !is_left) ||
          (count != 1 && (count != std::ssize(affine.scale) || other.shape.back() != count)))
        return false;
      (g->kind <= Binary::subtract ? plus : times) = to_doubles(other.value);
      if (g->kind == Binary::subtract)
        std::ranges::for_each(is_left ? plus : times, [](double& v) { v = -v; });
      if (g->kind == Binary::divide) std::ranges::for_each(times, [](double& v) { v = 1 / v; });
    } else {
      return false;
    }
    const auto is_finite = [](double v) { return std::isfinite(v); };
    if (!std::ranges::all_of(times, is_finite) || !std::ranges::all_of(plus, is_finite)) return false;
    for (size_t c = 0; c < channels; ++c) {
      affine.scale[c] *= times[c % times.size()];
      affine.shift[c] = affine.shift[c] * times[c % times.size()] + plus[c % plus.size()];
    }
    return true;
  }

  Value scaled(const Tensor& filter, int axis, const std::vector<double>& scale) {
    const Tensor copy = memory_.lasting_tensor(DType::f32, filter.shape());
    copy_elements(filter, copy);
    const int64_t run = filter.shape().count(axis + 1, filter.rank());
    float* at = copy.data<float>();
    for (int64_t outer = filter.shape().count(0, axis); outer > 0; --outer) {
      for (const double factor : scale) {
        for (int64_t i = 0; i < run; ++i, ++at) *at = static_cast<float>(*at * factor);
      }
    }
    return rewriter_.to().constant(copy);
  }

  void fold_into_filter(const Node& node, int axis) {
    const Tensor& filter = graph_.type(node.inputs[1]).value;
    const int64_t channels = filter.shape()[axis];
    Affine affine{std::vector<double>(channels, 1), std::vector<double>(channels, 0)};
    const int last = follow(node.outputs[0], affine);
    const bool scales = std::ranges::count(affine.scale, 1.0) != channels;
    std::vector<int> ids = node.inputs;
    if (scales) ids[1] = -1;
    Values inputs = rewriter_(ids);
    if (scales) inputs[1] = scaled(filter, axis, affine.scale);
    Value result = apply_op(node.op, inputs);
    if (std::ranges::count(affine.shift, 0.0) != channels)
      result = result + rewriter_.to().constant(floats_tensor({affine.shift.begin(), affine.shift.end()}));
    rewriter_.replace(last, result);
  }

  bool join_affines(const Node& node) {
    const auto* first = node.op.as<Unary>();
    if (!first || first->kind != Unary::affine || graph_.type(node.outputs[0]).dtype != DType::f32)
      return false;
    Affine affine{{first->a}, {first->b}};
    const int last = pins_.holds(graph_, node) ? node.outputs[0] : follow(node.outputs[0], affine);
    rewriter_.replace(last,
                      unary(Unary::affine, rewriter_(node.inputs[0]), affine.scale[0], affine.shift[0]));
    return true;
  }

  const Graph& graph_;
  const Pins& pins_;
  Memory& memory_;
  passes::Rewriter rewriter_;
  /// For each value, the one node that reads it, and only once.
  std::vector<int> only_reader_;
  std::vector<bool> taken_;
};

}  // namespace

passes::GraphPointer fold_scales(const Graph& graph, const Pins& pins, Memory& memory, bool adopt) {
  return Folding(graph, pins, memory, adopt).finish();
}

}  // namespace sampan::devices
