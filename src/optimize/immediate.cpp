#include "optimize/immediate.h"

#include "graph/control.h"
#include "ops/fused/subnormals.h"

namespace sampan::optimize {

Value Immediate::enter(const Type& type) {
  if (!type.present) return {};
  types_.push_back(type);
  return {this, static_cast<int>(types_.size()) - 1};
}

Values Immediate::run_block(const Graph& block, std::span<const Value> arguments) {
  Immediate inner(context_);
  Values values(block.value_count());
  const auto value = [&](int id) {
    return id < 0 || block.is_constant(id) ? inner.enter(block.type(id)) : values[id];
  };
  for (size_t i = 0; i < arguments.size(); ++i)
    values[block.parameters()[i]] = inner.enter(arguments[i].type());
  for (const Node& node : block.nodes()) {
    Values inputs;
    for (const int id : node.inputs) inputs.push_back(value(id));
    const Values outputs = inner.apply(node.op, inputs);
    for (size_t i = 0; i < outputs.size(); ++i) values[node.outputs[i]] = outputs[i];
  }
  Values results;
  for (const int id : block.results()) results.push_back(enter(value(id).type()));
  return results;
}

Values Immediate::apply(const Op& op, const Values& inputs) {
  const auto holds = [](Value condition) { return condition.type().scalar() != 0; };
  if (const auto* branch = op.as<If>()) {
    const std::span<const Value> arguments = std::span(inputs).subspan(1);
    const size_t count = branch->then_block->parameters().size();
    return holds(inputs[0]) ? run_block(*branch->then_block, arguments.first(count))
                            : run_block(*branch->else_block, arguments.subspan(count));
  }
  if (const auto* loop = op.as<While>()) {
    Values state = inputs;
    while (holds(state[0])) {
      const Values next = run_block(*loop->body, std::span(state).subspan(1));
      std::copy(next.begin(), next.end(), state.begin());
    }
    return {state.begin() + 1, state.begin() + std::ssize(loop->body->results())};
  }
  if (!op.can_run() && !op.can_view()) return op.expand(inputs);

  // Gradients fade through the subnormal numbers on their way to zero.
  [[maybe_unused]] const fused::FlushSubnormals flush;
  std::vector<Tensor> tensors;
  for (const Value& input : inputs) tensors.push_back(input ? input.type().value : Tensor());
  Values outputs;
  for (const Tensor& output : evaluate(op, tensors, context_)) outputs.push_back(constant(output));
  return outputs;
}

double dot(const Tensor& a, const Tensor& b) {
  const float *x = a.data<float>(), *y = b.data<float>();
  const int64_t count = a.count();
  // Two sums, so that neither waits for the other.
  double even = 0, odd = 0;
  for (int64_t i = 0; i + 1 < count; i += 2) {
    even += double{x[i]} * y[i];
    odd += double{x[i + 1]} * y[i + 1];
  }
  return even + odd + (count % 2 == 1 ? double{x[count - 1]} * y[count - 1] : 0);
}

double energy_of(Value value) {
  const Tensor elements = elements_of(value);
  return dot(elements, elements);
}

}  // namespace sampan::optimize
