#include "optimize/tracer.h"

#include <algorithm>
#include <cmath>

#include "ops/fused/attention.h"
#include "ops/gradients/backward.h"
#include "ops/math/elementwise.h"
#include "ops/math/matmul.h"
#include "ops/math/reduce.h"
#include "ops/nn/softmax.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/views.h"

namespace sampan::optimize {
namespace {

bool has_bit(unsigned bits, size_t index) { return (bits >> std::min<size_t>(index, 31) & 1) != 0; }

bool is_softmax(const Graph& graph, int id) {
  while (graph.producer(id) >= 0) {
    const Node& node = graph.nodes()[graph.producer(id)];
    if (!node.op.can_view()) return node.op.as<Softmax>() != nullptr;
    id = node.inputs[0];
  }
  return false;
}

Values attention_gradient(const fused::Attention& attention, const Values& in, Value gradient) {
  const Value q = in[0], k = in[1], v = in[2], mask = in.size() > 3 ? in[3] : Value{};
  const Value g = transpose(gradient, {0, 2, 1, 3}), scores = matmul(q, k, false, true) * attention.scale;
  const Value p = softmax(mask ? scores + mask : scores, -1), of_p = matmul(g, v, false, true);
  const Value of_scores = p * (of_p - reduce(Reduce::sum, of_p * p, {-1}, true));
  return {sum_to(matmul(of_scores, k) * attention.scale, q),
          sum_to(matmul(of_scores, q, true) * attention.scale, k), sum_to(matmul(p, g, true), v),
          mask ? sum_to(of_scores, mask) : Value{}};
}

}  // namespace

Value Judged::compared(Value value) const {
  return is_probability ? unary(Unary::sqrt, value + 1e-12) : value;
}

bool Tracer::passes_gradients(const Node& node) const {
  return (node.op.has_gradient() || node.op.as<fused::Attention>()) &&
         graph_.type(node.outputs[0]).dtype == DType::f32;
}

unsigned Tracer::wanted_by(const Node& node) const {
  unsigned wanted = 0;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (node.inputs[i] >= 0 && is_active_[node.inputs[i]]) wanted |= 1U << std::min<size_t>(i, 31);
  }
  return wanted;
}

Tracer::Tracer(const Graph& graph, const std::vector<int>& watched, Context& context)
    : graph_(graph),
      context_(context),
      is_active_(graph.value_count()),
      is_kept_(graph.value_count()),
      last_reader_(graph.value_count(), -1) {
  for (const int id : watched) is_active_[id] = is_kept_[id] = true;
  const auto judge = [&](int id) {
    if (id < 0 || !is_active_[id] || std::ranges::count(judged_, id, &Judged::id) > 0) return;
    judged_.push_back({id, is_softmax(graph, id)});
    is_kept_[id] = true;
  };
  for (int n = 0; n < std::ssize(graph.nodes()); ++n) {
    const Node& node = graph.nodes()[n];
    for (const int id : node.inputs) {
      if (id >= 0) last_reader_[id] = n;
    }
    const unsigned wanted = wanted_by(node);
    if (wanted == 0 || node.op.as<ShapeOf>()) continue;
    if (!passes_gradients(node)) {
      std::ranges::for_each(node.inputs, judge);
      continue;
    }
    const Kept kept = node.op.has_gradient() ? node.op.keeps({.wanted = wanted}) : Kept{.inputs = ~0U};
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (node.inputs[i] >= 0 && has_bit(kept.inputs, i)) is_kept_[node.inputs[i]] = true;
    }
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (graph.type(node.outputs[i]).dtype == DType::f32) is_active_[node.outputs[i]] = true;
      if (has_bit(kept.outputs, i)) is_kept_[node.outputs[i]] = true;
    }
  }
  std::ranges::for_each(graph.results(), judge);
}

Values Tracer::enter(Immediate& builder, const std::vector<int>& ids) const {
  Values values;
  for (const int id : ids)
    values.push_back(builder.enter(id < 0 || graph_.is_constant(id) ? graph_.type(id) : values_[id]));
  return values;
}

void Tracer::run(const std::vector<Tensor>& arguments, bool keep,
                 FunctionRef<void(int, const Values&, const Values&)> see) {
  values_.assign(graph_.value_count(), {});
  for (size_t i = 0; i < arguments.size(); ++i) values_[graph_.parameters()[i]] = Type::of(arguments[i]);
  for (int n = 0; n < std::ssize(graph_.nodes()); ++n) {
    const Node& node = graph_.nodes()[n];
    try {
      Immediate builder(context_);
      const Values inputs = enter(builder, node.inputs), outputs = builder.apply(node.op, inputs);
      for (size_t i = 0; i < outputs.size(); ++i) values_[node.outputs[i]] = outputs[i].type();
      see(n, inputs, outputs);
    } catch (...) {
      rethrow_at(node.origin, Phase::run);
    }
    for (const int id : node.inputs) {
      if (id >= 0 && last_reader_[id] == n && values_[id].dtype == DType::f32 && !(keep && is_kept_[id]))
        values_[id].value = {};
    }
  }
}

void Tracer::forward(const std::vector<Tensor>& arguments, FunctionRef<void(int, Value)> see_value,
                     FunctionRef<void(int, const Values&, const Values&)> see_node) {
  for (size_t i = 0; i < arguments.size(); ++i)
    see_value(graph_.parameters()[i], Immediate(context_).constant(arguments[i]));
  run(arguments, false, [&](int n, const Values& inputs, const Values& outputs) {
    for (size_t i = 0; i < outputs.size(); ++i) see_value(graph_.nodes()[n].outputs[i], outputs[i]);
    see_node(n, inputs, outputs);
  });
  values_.clear();
}

Tensor Tracer::seed(const Judged& judged) {
  const double energy = judged.energy * static_cast<double>(judged_.size());
  const auto size = static_cast<float>(std::isnormal(energy) ? 1 / std::sqrt(energy) : 0);
  const Tensor noise = context_.temporary(DType::f32, values_[judged.id].shape);
  std::generate_n(noise.data<float>(), noise.count(), [&] { return random_() % 2 == 0 ? size : -size; });
  if (!judged.is_probability) return noise;
  Immediate builder(context_);
  return elements_of(builder.constant(noise) / (judged.compared(builder.enter(values_[judged.id])) * 2));
}

void Tracer::step_back(int n, std::vector<Tensor>& gradients, FunctionRef<void(const Back&)> see) {
  const Node& node = graph_.nodes()[n];
  Immediate builder(context_);
  Back back{n, enter(builder, node.inputs)};
  const Values outputs = enter(builder, node.outputs);
  Values given;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Tensor& gradient = gradients[node.outputs[i]];
    given.push_back(gradient.defined()             ? builder.constant(gradient)
                    : is_float(outputs[i].dtype()) ? zeros_like(outputs[i])
                                                   : Value{});
  }
  back.output_gradient = given[0];
  const auto* attention = node.op.as<fused::Attention>();
  back.input_gradients = attention ? attention_gradient(*attention, back.inputs, given[0])
                                   : node.op.gradient({back.inputs, outputs, given, wanted_by(node)});
  back.input_gradients.resize(node.inputs.size());
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const int id = node.inputs[i];
    Value& part = back.input_gradients[i];
    if (id < 0 || !is_active_[id]) part = {};
    if (!part) continue;
    gradients[id] = (gradients[id].defined() ? builder.constant(gradients[id]) + part : part).type().value;
  }
  see(back);
}

void Tracer::backward(const std::vector<Tensor>& arguments, FunctionRef<void(const Back&)> see) {
  run(arguments, true, [](int, const Values&, const Values&) {});
  std::vector<Tensor> gradients(graph_.value_count());
  for (const Judged& judged : judged_) gradients[judged.id] = seed(judged);
  for (int n = static_cast<int>(graph_.nodes().size()); n-- > 0;) {
    const Node& node = graph_.nodes()[n];
    const bool is_reached =
        std::ranges::any_of(node.outputs, [&](int id) { return gradients[id].defined(); });
    try {
      if (is_reached && passes_gradients(node) && wanted_by(node) != 0) step_back(n, gradients, see);
    } catch (...) {
      rethrow_at(node.origin, Phase::run);
    }
    for (const int id : node.outputs) gradients[id] = values_[id].value = {};
  }
  values_.clear();
}

}  // namespace sampan::optimize
