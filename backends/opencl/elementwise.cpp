// Elementwise ops on floats become steps of the launch that makes an input, if they can.
#include "opencl/functions.h"
#include "opencl/ops.h"

namespace sampan::backend::opencl {
namespace {

// See `Step` in kernels/steps.cl.
constexpr int swapped = 4;

const float* floats_in(const Tensor& tensor) {
  return tensor.dtype == SAMPAN_DEV_F32 ? static_cast<const float*>(tensor.data) : nullptr;
}

bool is_number(const Tensor& tensor) { return floats_in(tensor) && tensor.count() == 1; }

/// Whether the launch that makes tensor `id` can take this function and so many more operands.
bool can_join(Planner& planner, int id, const Ints& sizes, std::string_view op, size_t operands) {
  const Pending* pending = planner.pending(id);
  return pending && pending->sizes == sizes && pending->steps.size() < Pending::most_steps &&
         pending->operands.size() + operands <= Pending::most_operands &&
         (pending->kernel.starts_with("elementwise") ||
          !float_functions[place_in(float_functions, op)].is_rare);
}

/// That launch, or else a new one that reads the tensor.
Pending head_for(Planner& planner, int id, const Ints& sizes, std::string_view op, size_t operands) {
  Pending head = can_join(planner, id, sizes, op, operands) ? std::move(*planner.pending(id))
                                                            : elementwise(planner, planner.texels(id), sizes);
  if (float_functions[place_in(float_functions, op)].is_rare) head.kernel = rare_elementwise;
  return head;
}

void plan_unary(Planner& planner, const Node& node, std::string_view op, float a, float b) {
  Pending head = head_for(planner, node.inputs[0], planner.graph().output(node).sizes, op, 0);
  if (op == "affine" && !head.steps.empty() && head.steps.back().function == place_in(float_functions, op)) {
    Step& last = head.steps.back();
    last.a *= a;
    last.b = last.b * a + b;
  } else {
    head.then(op, a, b);
  }
  planner.set(node.outputs[0], std::move(head));
}

/// Adds a constant for each channel to a layer's bias, if nothing has come between them.
bool fold_bias(Pending& head, const Tensor& addend) {
  const int64_t channels = channels_of(head.sizes);
  if (head.blocks.empty() || !head.steps.empty() || !floats_in(addend) || rows_of(addend.sizes) != 1)
    return false;
  for (int64_t c = 0; c < channels; ++c)
    head.blocks[c / 8].bias[c % 8] += floats_in(addend)[c % addend.count()];
  return true;
}

void plan_binary(Planner& planner, const Node& node) {
  const Graph& graph = planner.graph();
  const Ints& sizes = graph.output(node).sizes;
  const auto operands_beside = [&](int side) -> size_t { return !is_number(graph.input(node, 1 - side)); };
  const auto joins = [&](int side) {
    return can_join(planner, node.inputs[side], sizes, node.op, operands_beside(side));
  };
  const int side = !joins(0) && (joins(1) || is_number(graph.input(node, 0))) ? 1 : 0;
  Pending head = head_for(planner, node.inputs[side], sizes, node.op, operands_beside(side));
  const Tensor& other = graph.input(node, 1 - side);
  if (node.op != "add" || !fold_bias(head, other)) {
    if (is_number(other)) {
      head.then(node.op, *floats_in(other));
    } else {
      head.then(node.op, planner.operand(planner.texels(node.inputs[1 - side]), sizes));
    }
    if (side == 1) head.steps.back().operand += swapped;
  }
  planner.set(node.outputs[0], std::move(head));
}

void plan_integers(Planner& planner, const Node& node) {
  const Ints& sizes = planner.graph().output(node).sizes;
  const Value x = planner.value(node.inputs[0]), y = planner.value(node.inputs[1]);
  const Value out = planner.fresh(sizes, Storage::longs);
  planner.integers(node.op, out, x.as(x.view.expanded(sizes)), y.as(y.view.expanded(sizes)),
                   bits_of(planner.graph().input(node).dtype));
  planner.set(node.outputs[0], out);
}

void check_function(const Graph& graph, const Node& node) {
  const sampan_dev_dtype dtype = graph.input(node, node.op == "where" ? 1 : 0).dtype;
  if (is_long(dtype)) {
    decline_unless(place_in(integer_functions, node.op) >= 0,
                   "it has no kernel for this op on int32 and int64");
  } else if (is_byte(dtype) && node.op != "where" && !node.op.ends_with("equal")) {
    decline_unless(dtype == SAMPAN_DEV_BOOL && node.op.starts_with("bitwise"),
                   "it has no kernel for this op on booleans and 8-bit integers");
  }
}

void plan_function(Planner& planner, const Node& node) {
  if (is_long(planner.graph().input(node).dtype)) return plan_integers(planner, node);
  if (node.inputs.size() == 1) return plan_unary(planner, node, node.op, node.real("a"), node.real("b"));
  if (node.inputs.size() == 2) return plan_binary(planner, node);
  const Ints& sizes = planner.graph().output(node).sizes;
  Pending head = head_for(planner, node.inputs[0], sizes, "where", 2);
  for (const int i : {1, 2}) head.operands.push_back(planner.operand(planner.texels(node.inputs[i]), sizes));
  head.then("where");
  planner.set(node.outputs[0], std::move(head));
}

void check_cast(const Graph& graph, const Node& node) {
  const sampan_dev_dtype from = graph.input(node).dtype, to = graph.output(node).dtype;
  decline_unless(!is_byte(to) || to == SAMPAN_DEV_BOOL || from == SAMPAN_DEV_F32 || from == SAMPAN_DEV_BOOL,
                 "it does not wrap integers to 8 bits");
}

void plan_cast(Planner& planner, const Node& node) {
  const int id = node.inputs[0];
  const sampan_dev_dtype from = planner.graph().input(node).dtype, to = planner.graph().output(node).dtype;
  if (is_long(to)) {
    const Value x = planner.value(id);
    if (!is_long(from)) return planner.set(node.outputs[0], planner.unpacked(x, bits_of(to)));
    const Value out = planner.fresh(x.sizes(), Storage::longs);
    planner.integers("copy", out, x, x, bits_of(to));
    return planner.set(node.outputs[0], out);
  }
  if (is_long(from)) {
    const Value x = planner.texels(id);
    if (to == SAMPAN_DEV_F32) return planner.set(node.outputs[0], x);
    Pending head = elementwise(planner, x, x.sizes());
    head.then("not_equal", 0);
    return planner.set(node.outputs[0], std::move(head));
  }
  if (to == SAMPAN_DEV_BOOL) return plan_unary(planner, node, "not_equal", 0, 0);
  if (to == SAMPAN_DEV_I8) return plan_unary(planner, node, "saturate", -128, 127);
  if (to == SAMPAN_DEV_U8) return plan_unary(planner, node, "saturate", 0, 255);
  if (Pending* pending = planner.pending(id)) return planner.set(node.outputs[0], std::move(*pending));
  planner.set(node.outputs[0], planner.value(id));
}

constexpr auto ops = [] {
  std::array<Op, std::size(float_functions) + 1> all{};
  for (size_t i = 0; i < std::size(float_functions); ++i)
    all[i] = {float_functions[i].op, check_function, plan_function};
  all.back() = {"cast", check_cast, plan_cast};
  return all;
}();

}  // namespace

Pending elementwise(Planner& planner, const Value& x, const Ints& sizes) {
  const Operand operand = planner.operand(x, sizes);
  return {
      "elementwise", line_of(texels_of(sizes)), sizes, {operand.storage, operand.spread, channels_of(sizes)}};
}

std::span<const Op> elementwise_ops() { return ops; }

}  // namespace sampan::backend::opencl
