#include "passes/steps.h"

#include <algorithm>
#include <cmath>

#include "ops/fused/functions.h"

namespace sampan::passes {
namespace {

using fused::Step;
using kernels::Function;

/// Two affine steps are one, unless a factor overflows or vanishes, or a large shift was meant to cancel
/// first.
bool can_merge(const Step& first, const Step& second) {
  return first.function == Function::affine && second.function == Function::affine &&
         std::abs(first.b) <= 16 && std::isnormal(first.a * second.a) &&
         std::isfinite(first.b * second.a + second.b);
}

/// Whether `x` is known to be repeated on its way to `out`.
bool is_broadcast(const Shape& x, const Shape& out) {
  return !std::equal(x.begin(), x.end(), out.begin(), out.end(),
                     [](int64_t a, int64_t b) { return a != 1 || b == 1; });
}

/// The constant in `step` for each channel, if it has one that is the same for all pixels and finite.
std::vector<float> channel_constants(const Graph& graph, const Step& step, int64_t channels) {
  if (!graph.is_constant(step.operand)) return {};
  const Tensor& tensor = graph.type(step.operand).value;
  if (tensor.count() != 1 && (tensor.count() != channels || tensor.shape().back() != channels)) return {};
  std::vector<float> values = to_floats(tensor);
  values.resize(channels, values[0]);
  const auto is_usable = [&](float v) {
    return std::isfinite(step.function == Function::divide ? 1 / v : v);
  };
  return std::all_of(values.begin(), values.end(), is_usable) ? values : std::vector<float>();
}

}  // namespace

Tails::Tails(const Rewriter& rewriter)
    : graph_(rewriter.from()),
      taken_(graph_.nodes().size()),
      reads_(graph_.value_count()),
      reader_(graph_.value_count(), -1) {
  for (size_t n = 0; n < taken_.size(); ++n) {
    for (const int id : graph_.nodes()[n].inputs) {
      if (id < 0 || !rewriter.is_live(n)) continue;
      ++reads_[id];
      reader_[id] = static_cast<int>(n);
    }
  }
  for (const int id : graph_.results()) ++reads_[id];
}

/// What `node` does to its input `x`.
std::optional<Step> Tails::as_step(const Node& node, int x) const {
  if (graph_.type(x).dtype != DType::f32) return std::nullopt;
  if (const auto* f = node.op.as<Unary>()) return fused::unary_step(*f);
  const auto* f = node.op.as<Binary>();
  if (!f || is_broadcast(graph_.type(x).shape, graph_.type(node.outputs[0]).shape)) return std::nullopt;
  const bool is_left = node.inputs[0] == x;
  const std::optional<Function> function = fused::binary_function(f->kind, is_left);
  if (!function) return std::nullopt;
  return Step{.function = *function, .operand = node.inputs[is_left ? 1 : 0]};
}

/// x + x * gate, where nothing else reads x or the product.
bool Tails::take_residual_gate(Tail& tail) {
  const int sum = reader_[tail.output];
  const std::optional<Step> add = taken_[sum] ? std::nullopt : as_step(graph_.nodes()[sum], tail.output);
  const int product = add && add->function == Function::add ? graph_.producer(add->operand) : -1;
  if (product < 0 || taken_[product] || reads_[add->operand] != 1) return false;
  const Node& node = graph_.nodes()[product];
  if (std::count(node.inputs.begin(), node.inputs.end(), tail.output) != 1) return false;
  const std::optional<Step> multiply = as_step(node, tail.output);
  if (!multiply || multiply->function != Function::multiply) return false;
  tail.steps.push_back({.function = Function::add_product, .operand = multiply->operand});
  taken_[product] = taken_[sum] = true;
  tail.output = graph_.nodes()[sum].outputs[0];
  return true;
}

bool Tails::take_encoding(Tail& tail, size_t node) {
  const auto* encode = graph_.nodes()[node].op.as<fused::Encode>();
  if (!encode) return false;
  taken_[node] = true;
  tail.code = encode->code;
  const Step* last = tail.steps.empty() ? nullptr : &tail.steps.back();
  if (last && last->function == Function::clamp && tail.code->implies_clamp(last->a, last->b))
    tail.steps.pop_back();
  tail.output = graph_.nodes()[node].outputs[0];
  return true;
}

bool Tails::is_decoded(int id) const {
  return graph_.producer(id) >= 0 && graph_.nodes()[graph_.producer(id)].op.as<fused::Decode>();
}

void Tails::extend(Tail& tail) {
  while (tail.steps.size() < max_steps && reader_[tail.output] >= 0) {
    if (reads_[tail.output] == 2 && take_residual_gate(tail)) continue;
    if (reads_[tail.output] != 1) break;
    const int next = reader_[tail.output];
    if (taken_[next] || take_encoding(tail, next)) break;
    const std::optional<Step> step = as_step(graph_.nodes()[next], tail.output);
    if (!step) break;
    // Left to the other addend's layer, which may be able to read the bytes itself.
    if (step->function == Function::add && tail.steps.empty() && is_decoded(tail.output)) break;
    Step* last = tail.steps.empty() ? nullptr : &tail.steps.back();
    if (last && can_merge(*last, *step)) {
      *last = {Function::affine, last->a * step->a, last->b * step->a + step->b};
    } else if (tail.steps.size() == 1 && last->function == Function::multiply &&
               step->function == Function::add && step->operand == tail.input) {
      last->function = Function::add_product;  // A residual squeeze-excite.
    } else {
      tail.steps.push_back(*step);
    }
    taken_[next] = true;
    tail.output = graph_.nodes()[next].outputs[0];
  }
}

Tail Tails::after(size_t node) {
  taken_[node] = true;
  Tail tail{.output = graph_.nodes()[node].outputs[0]};
  extend(tail);
  return tail;
}

Tail Tails::starting_with(size_t n) {
  const Node& node = graph_.nodes()[n];
  if (Tail alone{node.inputs[0]}; take_encoding(alone, n)) return alone;
  for (const int x : node.inputs) {
    if (x < 0 || graph_.is_constant(x)) continue;
    if (const std::optional<Step> step = as_step(node, x)) {
      taken_[n] = true;
      Tail tail{x, node.outputs[0], {*step}};
      extend(tail);
      return tail;
    }
  }
  return {};
}

void fold_into_filter(const Graph& graph, int64_t channels, Tail& tail, fused::Filter& filter) {
  std::vector<double> scales(channels, 1), bias(channels, 0);
  auto step = tail.steps.begin();
  for (; step != tail.steps.end(); ++step) {
    const Function f = step->function;
    const bool is_affine = f == Function::affine && std::isfinite(step->a) && std::isfinite(step->b);
    const bool is_arithmetic = f >= Function::add && f <= Function::divide;
    const std::vector<float> values =
        is_arithmetic ? channel_constants(graph, *step, channels) : std::vector<float>();
    if (!is_affine && values.empty()) break;
    for (int64_t c = 0; c < channels; ++c) {
      double times = f == Function::subtract_from ? -1 : 1, plus = 0;
      if (is_affine) times = step->a, plus = step->b;
      if (f == Function::multiply) times = values[c];
      if (f == Function::divide) times = 1.0 / values[c];
      if (f == Function::add || f == Function::subtract_from) plus = values[c];
      if (f == Function::subtract) plus = -values[c];
      scales[c] *= times;
      bias[c] = bias[c] * times + plus;
    }
  }
  tail.steps.erase(tail.steps.begin(), step);
  if (std::count(scales.begin(), scales.end(), 1.0) != channels)
    filter.scales.assign(scales.begin(), scales.end());
  filter.bias.assign(bias.begin(), bias.end());
}

}  // namespace sampan::passes
