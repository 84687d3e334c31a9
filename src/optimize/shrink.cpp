#include "optimize/shrink.h"

#include <algorithm>
#include <cmath>

#include "graph/control.h"
#include "ops/math/elementwise.h"
#include "ops/math/matmul.h"
#include "ops/math/quantize.h"
#include "ops/math/reduce.h"
#include "ops/nn/conv.h"
#include "ops/sequence/recurrent.h"
#include "ops/tensor/index.h"
#include "ops/tensor/views.h"
#include "optimize/check.h"
#include "optimize/layers.h"

namespace sampan::optimize {
namespace {

/// Smaller tensors take little room, and are more likely exact numbers than learned ones.
constexpr int64_t least_count = 1024;

/// If input `index` of `op` holds weights, the axis along which their steps may differ; else -1.
int axis_of_steps(const Op& op, size_t index, int rank) {
  if (rank < 2) return -1;
  if (const auto* gather = op.as<Gather>()) return index == 0 ? gather->axis : -1;
  if (const auto* product = op.as<MatMul>()) {
    return rank - ((index == 0 ? !product->transpose_a : product->transpose_b) ? 2 : 1);
  }
  if (index != 1) return -1;
  return op.as<Conv>() ? 0 : op.as<ConvTranspose>() || op.as<Recurrent>() ? 1 : -1;
}

/// Absent if a number is not finite, or too large for the dtype.
Value narrowed(Graph& graph, const Tensor& weights, int axis, DType dtype, Context& context) {
  Immediate builder(context);
  const Value w = builder.constant(weights);
  Ints others;
  for (int i = 0; i < w.rank(); ++i) {
    if (i != axis) others.push_back(i);
  }
  std::vector<float> steps = to_floats(elements_of(reduce(Reduce::max, unary(Unary::abs, w), others, false)));
  constexpr float largest_f16 = 65504;
  const float limit = dtype == DType::f16 ? largest_f16 : std::numeric_limits<float>::max();
  if (!std::ranges::all_of(steps, [&](float largest) { return largest <= limit; })) return {};
  if (dtype == DType::f16)
    return apply_op(Dequantize{}, {graph.constant(elements_of(cast(w, dtype))), graph.scalar(DType::f32, 1)});

  const int32_t top = dtype == DType::i8 ? INT8_MAX : INT16_MAX;
  for (float& step : steps) step = std::max(step / static_cast<float>(top), 1e-30f);
  const Value factors = unary(Unary::reciprocal, builder.constant(floats_tensor(steps)));
  const Tensor integers = elements_of(apply_op(Quantize{axis, -top, top}, {w, factors}));
  return apply_op(Dequantize{axis}, {graph.constant(integers), graph.constant(floats_tensor(steps))});
}

/// The values by which to judge the change.
std::vector<Judged> judged_in(const Graph& graph, Context& context) {
  std::vector<int> watched;
  for (const Node& node : graph.nodes()) {
    const Op& op = node.op;
    const bool may_have_weights = op.as<Conv>() || op.as<ConvTranspose>() || op.as<MatMul>() ||
                                  op.as<Gather>() || op.as<Recurrent>() || !blocks_of(op).empty();
    if (may_have_weights) watched.insert(watched.end(), node.outputs.begin(), node.outputs.end());
  }
  // No gradient passes a quantize node, so the tracer would take each one's input for an output.
  if (is_quantized(graph)) watched = graph.results();
  std::erase_if(watched, [&](int id) { return graph.type(id).dtype != DType::f32; });
  return Tracer(graph, watched, context).judged();
}

/// Nothing if the model refuses made-up inputs, or has a loop, which they might never end.
Checked check_on_made_up_samples(const Network& network, const std::vector<Judged>& judged, Change change,
                                 Context& context) {
  const auto loops = [](const Node& node) { return node.op.as<While>() != nullptr; };
  if (std::ranges::any_of(network.graph->nodes(), loops)) return {};
  for (const int64_t length : made_up_lengths) {
    try {
      return check(network, judged, change, made_up_samples(network, length), {}, context);
    } catch (const Error&) {
      continue;
    }
  }
  return {};
}

}  // namespace

passes::GraphPointer with_narrow_weights(const Graph& graph, DType dtype, Context& context) {
  passes::Rewriter rewriter(graph, nullptr);
  std::vector<bool> is_done(graph.value_count());
  return rewriter.finish([&](size_t, const Node& node) {
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const int id = node.inputs[i];
      const Type& type = graph.type(id);
      if (!graph.is_constant(id) || is_done[id] || type.dtype != DType::f32 ||
          type.shape.count() < least_count)
        continue;
      const int axis = axis_of_steps(node.op, i, type.rank());
      // A step for every few numbers would take as much room as it saves.
      if (axis < 0 || (dtype != DType::f16 && type.shape.count() < 4 * type.shape[axis])) continue;
      is_done[id] = true;
      if (const Value narrow = narrowed(rewriter.to(), type.value, axis, dtype, context))
        rewriter.replace(id, narrow);
    }
    // `keep` would spell out the quantize and dequantize nodes, and the model would lose its int8 kernels.
    if (blocks_of(node.op).empty())
      return rewriter.replace(node, rewriter.to().apply(node.op, rewriter(node.inputs)));
    rewriter.keep(node, [&](Graph& block) { return with_narrow_weights(block, dtype, context); });
  });
}

Report shrink(Network& network, DType dtype, const Recipe& recipe, Context& context) {
  const auto change = [&](const Graph& graph) { return with_narrow_weights(graph, dtype, context); };
  const passes::GraphPointer narrow = change(*network.graph);
  const std::vector<Judged> judged = judged_in(*network.graph, context);
  const Checked checked = recipe.samples
                              ? check(network, judged, change, *recipe.samples, recipe.progress, context)
                              : check_on_made_up_samples(network, judged, change, context);
  network.graph = narrow;

  Report report{.samples = checked.samples, .is_made_up = !recipe.samples, .int8_work = 0};
  if (checked.samples == 0 || std::isnan(checked.error)) {
    report.samples = 0;
    report.notes.emplace_back(
        "The change in the outputs was not measured: that takes typical inputs, as for calibrating.");
    return report;
  }
  report.error = checked.error;
  if (report.error > large_error) {
    report.warnings.push_back(text("storing the weights as {} changes the outputs by {:.1f}%{}{}",
                                   recipe.weights, 100 * report.error,
                                   report.is_made_up ? " on made-up inputs" : "",
                                   dtype == DType::i8 ? "; int16 or fp16 would change them less" : ""));
  }
  return report;
}

}  // namespace sampan::optimize
