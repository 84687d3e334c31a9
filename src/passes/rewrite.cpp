#include "passes/rewrite.h"

#include <algorithm>

#include "core/memory.h"
#include "graph/control.h"
#include "ops/math/quantize.h"
#include "ops/tensor/views.h"

namespace sampan::passes {

Rewriter::Rewriter(const Graph& from, Context* folder)
    : from_(from),
      to_(std::make_shared<Graph>()),
      live_(from.nodes().size()),
      successors_(from.value_count()) {
  to_->fold_constants(folder);
  for (const int id : from.parameters()) replace(id, to_->add_parameter(from.type(id)));
  const auto need = [&](int id) {
    if (from.producer(id) >= 0 && !(folder && from.type(id).value.defined())) live_[from.producer(id)] = true;
  };
  std::for_each(from.results().begin(), from.results().end(), need);
  for (size_t n = live_.size(); n-- > 0;) {
    if (live_[n]) std::for_each(from.nodes()[n].inputs.begin(), from.nodes()[n].inputs.end(), need);
  }
}

Value Rewriter::operator()(int id) {
  if (id < 0) return {};
  if (successors_[id]) return successors_[id];
  const Tensor& elements = from_.type(id).value;
  const Tensor kept = adopter_ ? adopter_->lasting_tensor(elements.dtype(), elements.shape()) : elements;
  if (adopter_) copy_elements(elements, kept);
  return successors_[id] = to_->constant(kept);
}

Values Rewriter::operator()(const std::vector<int>& ids) {
  Values values;
  values.reserve(ids.size());
  for (const int id : ids) values.push_back((*this)(id));
  return values;
}

void Rewriter::replace(const Node& node, const Values& outputs) {
  for (size_t i = 0; i < outputs.size(); ++i) replace(node.outputs[i], outputs[i]);
}

void Rewriter::replace(int id, Value value) {
  successors_[id] = value;
  if (from_.name(id).empty()) return;
  if (to_->name(value.id).empty()) to_->set_name(value, from_.name(id));
  // The transpose back to channels-first will likely vanish, so the value before it takes the name too.
  const Made<Transpose> back(value);
  if (back && back->order.size() > 2 && back->order[0] == 0 && back->order[1] == value.rank() - 1 &&
      std::is_sorted(back->order.begin() + 2, back->order.end()) && to_->name(back[0].id).empty()) {
    to_->set_name(back[0], from_.name(id));
  }
}

Values Rewriter::copy(const Node& node, const Values& inputs, BlockPass pass) {
  const Op& op = node.op;
  if (const auto* branch = op.as<If>())
    return to_->apply(If{pass(*branch->then_block), pass(*branch->else_block)}, inputs);
  if (const auto* loop = op.as<While>()) return to_->apply(While{pass(*loop->body)}, inputs);
  return op.can_run() || op.can_view() ? to_->apply(op, inputs) : op.expand(inputs);
}

GraphPointer Rewriter::finish(FunctionRef<void(size_t, const Node&)> visit, std::span<const int> order) {
  for (size_t i = 0; i < (order.empty() ? live_.size() : order.size()); ++i) {
    const size_t n = order.empty() ? i : order[i];
    if (!live_[n]) continue;
    const Node& node = from_.nodes()[n];
    to_->set_origin(node.origin);
    try {
      visit(n, node);
    } catch (...) {
      rethrow_at(node.origin, Phase::load);
    }
  }
  for (const int id : from_.results()) to_->add_result((*this)(id));
  to_->fold_constants(nullptr);
  return std::move(to_);
}

/// These have no kernels, but a device or the CPU's own passes will want to see them.
static bool stays_quantized(const Op& op, const Values& in) {
  return op.as<Dequantize>() || op.as<QuantizeRows>() || (op.as<Quantize>() && !is_constant(in[0]));
}

GraphPointer rewrite(const Graph& graph, std::span<const Rule> rules, Context* folder) {
  Rewriter rewriter(graph, folder);
  return rewriter.finish([&](size_t, const Node& node) {
    const Values inputs = rewriter(node.inputs);
    Values outputs;
    for (size_t i = 0; i < rules.size() && outputs.empty(); ++i) outputs = rules[i](node.op, inputs);
    if (outputs.empty() && stays_quantized(node.op, inputs)) outputs = rewriter.to().apply(node.op, inputs);
    if (outputs.empty())
      outputs = rewriter.copy(node, inputs, [&](Graph& block) { return rewrite(block, rules, folder); });
    rewriter.replace(node, outputs);
  });
}

}  // namespace sampan::passes
