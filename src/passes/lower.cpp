// From portable ops to layers: each takes one core, and as many of the elementwise ops after it as it can.
#include <algorithm>
#include <cmath>

#include "graph/control.h"
#include "kernels/cpu.h"
#include "ops/fused/band.h"
#include "ops/fused/cores.h"
#include "ops/math/matmul.h"
#include "ops/math/reduce.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/views.h"
#include "passes/products.h"
#include "passes/rewrite.h"
#include "passes/steps.h"

namespace sampan::passes {
namespace {

using fused::Layer;

bool is_map(const Type& type) { return type.dtype == DType::f32 && type.rank() >= 1 && type.rank() <= 4; }
bool is_plane(const Type& type) { return type.dtype == DType::f32 && type.rank() == 4; }

/// Asked once, since CPUID is slow in a virtual machine and every block of every model is lowered.
bool has_separate_adders() {
  static const bool has = kernels::cpu_features().separate_adders;
  return has;
}

/// The layers that one node starts.
struct Draft {
  enum Kind : uint8_t { none, product, pool, resize, join, spatial_mean, fold, decode, steps_alone };
  Kind kind = none;
  const Node* node = nullptr;
  Tail tail{};
  std::optional<Product> method{};
};

class Lowering {
 public:
  Lowering(Graph& graph, Context& context, const Liberties& liberties)
      : graph_(graph),
        context_(context),
        liberties_(liberties),
        rewriter_(graph, nullptr),
        tails_(rewriter_),
        packer_(context.kernels(), context.memory().shared_from_this(), has_separate_adders()),
        drafts_(graph.nodes().size()) {
    rewriter_.adopt_constants(context.memory());
    int64_t floats = 0;
    for (size_t n = 0; n < drafts_.size(); ++n) {
      const Node& node = graph.nodes()[n];
      const Draft::Kind kind = rewriter_.is_live(n) && !tails_.is_taken(n) ? kind_of(node) : Draft::none;
      if (kind == Draft::none) continue;
      Tail tail = kind == Draft::steps_alone ? tails_.starting_with(n) : tails_.after(n);
      if (kind == Draft::steps_alone && tail.is_empty()) continue;
      // A layer stands where its last op did, by when every operand is ready.
      Draft& draft = drafts_[graph.producer(tail.output)];
      draft = {kind, &node, std::move(tail)};
      if (kind == Draft::product)
        floats += draft.method.emplace(graph, node, context.kernels(), liberties).room();
    }
    packer_.expect(floats);
  }

  GraphPointer finish() && {
    return rewriter_.finish([&](size_t n, const Node& node) {
      if (drafts_[n].kind != Draft::none) return emit(drafts_[n]);
      if (tails_.is_taken(n)) return;
      rewriter_.keep(node, [&](Graph& block) { return lower(block, context_, liberties_); });
      for (const int id : node.inputs) let_go(id);
    });
  }

 private:
  const Type& type(int id) const { return graph_.type(id); }

  /// After a constant's last reader, the pages of the file that it came from can go.
  void let_go(int id) {
    if (graph_.is_constant(id) && tails_.drop_reader(id)) graph_.drop_elements(id);
  }

  Draft::Kind kind_of(const Node& node) const {
    if (node.inputs.empty() || node.outputs.size() != 1) return Draft::none;
    const Op& op = node.op;
    const Type& x = type(node.inputs[0]);
    if (!is_map(op.as<fused::Encode>() ? x : type(node.outputs[0]))) return Draft::none;
    if (op.as<fused::IntegerProduct>()) return Draft::product;
    if (op.as<fused::Decode>()) return Draft::decode;
    const bool has_filter = node.inputs.size() > 1 && graph_.is_constant(node.inputs[1]) &&
                            type(node.inputs[1]).shape.count() > 0;
    if (op.as<Conv>() || op.as<ConvTranspose>())
      return is_plane(x) && has_filter ? Draft::product : Draft::none;
    if (const auto* f = op.as<MatMul>())
      return has_filter && !f->transpose_a && type(node.inputs[1]).rank() == 2 ? Draft::product : Draft::none;
    if (const auto* f = op.as<Pool>()) {
      return is_plane(x) && f->window[0].dilation == 1 && f->window[1].dilation == 1 ? Draft::pool
                                                                                     : Draft::none;
    }
    if (const auto* f = op.as<Resize>())
      return is_plane(x) && f->mode != Resize::cubic ? Draft::resize : Draft::none;
    if (const auto* f = op.as<Concat>()) {
      return x.rank() == 4 && f->axis == 3 && node.inputs.size() <= fused::Band::max_feeds - Tails::max_steps
                 ? Draft::join
                 : Draft::none;
    }
    if (const auto* f = op.as<Reduce>()) {
      if (is_plane(x) && f->kind == Reduce::mean && f->axes == Ints{1, 2}) return Draft::spatial_mean;
      const bool has_kernel = f->kind == Reduce::sum || f->kind == Reduce::mean || f->kind == Reduce::max;
      return has_kernel && f->keep_axes && f->axes == Ints{x.rank() - 1} && x.shape.back() > 0 ? Draft::fold
                                                                                               : Draft::none;
    }
    return Draft::steps_alone;
  }

  /// The filter of `draft`, with as many of its first steps as scale or shift whole channels.
  fused::Filter take_filter(Draft& draft) {
    const int id = draft.node->inputs[1];
    fused::Filter filter{type(id).value};
    fold_into_filter(graph_, type(draft.node->outputs[0]).shape.back(), draft.tail, filter);
    let_go(id);
    return filter;
  }

  /// `inputs` starts as the first, and becomes all of the core's.
  fused::CorePointer make_core(Draft& draft, std::vector<int>& inputs) {
    const Node& node = *draft.node;
    const auto input = [&](size_t i) { return i < node.inputs.size() ? node.inputs[i] : -1; };
    switch (draft.kind) {
      case Draft::product:
        inputs = {draft.method->input()};
        if (node.op.as<ConvTranspose>()) inputs.push_back(input(2));
        return draft.method->make_core(packer_, take_filter(draft));
      case Draft::pool: return fused::pooling(*node.op.as<Pool>());
      case Draft::decode: return fused::decoding(node.op.as<fused::Decode>()->code);
      case Draft::resize:
        inputs = {input(0), input(1), input(2)};
        return fused::resizing(*node.op.as<Resize>());
      case Draft::join: inputs = node.inputs; return fused::join(static_cast<int>(inputs.size()));
      case Draft::spatial_mean: return fused::mean_along(1);
      case Draft::fold: {
        const Reduce::Kind kind = node.op.as<Reduce>()->kind;
        return fused::fold_channels(kind == Reduce::max    ? fused::Fold::largest
                                    : kind == Reduce::mean ? fused::Fold::mean
                                                           : fused::Fold::sum);
      }
      default: inputs = {draft.tail.input}; return fused::identity();
    }
  }

  /// A first step that adds a decoded map reads its bytes instead.
  void take_byte_addend(Tail& tail, Layer& layer) const {
    if (tail.steps.empty() || tail.steps[0].function != kernels::Function::add) return;
    int& operand = tail.steps[0].operand;
    if (!tails_.is_decoded(operand)) return;
    const Node& decode = graph_.nodes()[graph_.producer(operand)];
    layer.addend_code = decode.op.as<fused::Decode>()->code;
    operand = decode.inputs[0];
  }

  void emit(Draft& draft) {
    rewriter_.to().set_origin(draft.node->origin);
    std::vector<int> ids = {draft.node->inputs[0]};
    Layer layer{make_core(draft, ids)};
    Values inputs = rewriter_(ids);
    if (draft.kind == Draft::spatial_mean) {
      // Row by row first, which can happen while the rows are fresh.
      inputs[0] = apply_op(Layer{fused::mean_along(2)}, inputs);
      if (!draft.node->op.as<Reduce>()->keep_axes) {
        inputs[0] = squeeze(apply_op(layer, inputs), {1, 2});
        layer.core = fused::identity();
        if (draft.tail.is_empty()) return rewriter_.replace(draft.tail.output, inputs[0]);
      }
    }
    layer.code = draft.tail.code;
    if (draft.method && draft.method->adds_bytes()) take_byte_addend(draft.tail, layer);
    for (fused::Step step : draft.tail.steps) {
      if (step.operand >= 0) {
        inputs.push_back(rewriter_(step.operand));
        step.operand = static_cast<int>(inputs.size()) - 1;
      }
      layer.steps.push_back(step);
    }
    rewriter_.replace(draft.tail.output, rewriter_.to().apply(layer, inputs)[0]);
  }

  Graph& graph_;
  Context& context_;
  const Liberties& liberties_;
  Rewriter rewriter_;
  Tails tails_;
  kernels::Packer packer_;
  /// By the index of the last node that each stands for.
  std::vector<Draft> drafts_;
};

}  // namespace

GraphPointer lower(Graph& graph, Context& context, const Liberties& liberties) {
  return Lowering(graph, context, liberties).finish();
}

}  // namespace sampan::passes
