// Reductions and norms.
#include <bit>

#include "opencl/ops.h"

namespace sampan::backend::opencl {
namespace {

/// The work of `tasks` folds of `length` texels each; see kernels/team.cl.
struct Teams {
  int64_t size;
  Work work;

  // A member gets at least eight texels, and folds are shared only until a GPU has enough work-items.
  Teams(const Planner& planner, int64_t tasks, int64_t length)
      : size(std::bit_floor<uint64_t>(
            std::clamp<int64_t>(std::min(length / 8, 16384 / tasks), 1, planner.context().usual_group()))),
        work{Work::teams, {static_cast<size_t>(tasks * size), 1}} {}
  /// One task for each row.
  Teams(const Planner& planner, const Value& x) : Teams(planner, rows_of(x.sizes()), slices_of(x.channels)) {}
};

/// As in kernels/team.cl.
enum Kind : uint8_t { fold_sum, fold_max, fold_min, fold_product };

Kind kind_of(const std::string& op) {
  if (op == "reduce_max") return fold_max;
  if (op == "reduce_min") return fold_min;
  return op == "reduce_product" ? fold_product : fold_sum;
}

/// Folds the axes from `first` up to `end` of texels, and keeps them. The last axis must be folded on its
/// own.
Value fold(Planner& planner, const Value& x, const std::string& op, size_t first, size_t end) {
  const Ints& from = x.sizes();
  Ints sizes = from;
  std::fill(sizes.begin() + first, sizes.begin() + end, 1);
  const int64_t count = count_of(from) / count_of(sizes);
  if (count == 1) return x;
  const bool is_rows = end == from.size();
  const int64_t length = is_rows ? slices_of(x.channels) : count,
                inner = texels_of({from.begin() + end, from.end()});
  Value out = planner.fresh(sizes);
  const Teams teams(planner, out.storage->size, length);
  planner.plan().launch(
      "fold", teams.work,
      {out.storage, x.storage, out.storage->size, teams.size, int{kind_of(op)}, length, inner,
       is_rows ? x.channels : 0, out.channels, op == "reduce_mean" ? static_cast<float>(count) : 1.f});
  return out;
}

// One launch for each stretch of neighbouring axes.
void plan_reduce(Planner& planner, const Node& node) {
  Value x = planner.texels(node.inputs[0]);
  const Ints& axes = node.integers("axes");
  for (size_t left = axes.size(); left > 0;) {
    const size_t end = axes[--left] + 1;
    while (end < x.sizes().size() && left > 0 && axes[left - 1] == axes[left] - 1) --left;
    x = fold(planner, x, node.op, axes[left], end);
  }
  planner.set(node.outputs[0], planner.reshaped(x, planner.graph().output(node).sizes));
}

void plan_softmax(Planner& planner, const Node& node) {
  planner.set(node.outputs[0], softmax(planner, planner.texels(node.inputs[0])));
}

Pending normalized(Planner& planner, const Value& x, float epsilon) {
  const Teams teams(planner, x);
  return {
      "layer_norm", teams.work, x.sizes(), {x.storage, rows_of(x.sizes()), teams.size, x.channels, epsilon}};
}

void scale_and_shift(Planner& planner, const Node& node, Pending head) {
  for (const int i : {1, 2}) {
    if (node.inputs[i] >= 0)
      head.then(i == 1 ? "multiply" : "add", planner.operand(planner.texels(node.inputs[i]), head.sizes));
  }
  planner.set(node.outputs[0], std::move(head));
}

void plan_layer_norm(Planner& planner, const Node& node) {
  scale_and_shift(planner, node, normalized(planner, planner.texels(node.inputs[0]), node.real("epsilon")));
}

// Each group of each image becomes a row, and then goes back.
void plan_group_norm(Planner& planner, const Node& node) {
  const Ints& sizes = planner.graph().output(node).sizes;
  const int64_t images = sizes[0], pixels = rows_of(sizes) / images, groups = node.integer("groups");
  const auto regrouped = [&](const Value& x, int64_t outer, int64_t inner, const Ints& to) {
    const Value parts = planner.reshaped(x, {images, outer, inner, sizes.back() / groups});
    return planner.texels(planner.reshaped(parts.as(parts.view.transposed({0, 2, 1, 3})), to));
  };
  const Value rows = regrouped(planner.value(node.inputs[0]), pixels, groups,
                               {images * groups, count_of(sizes) / (images * groups)});
  const Value normal = planner.launch(normalized(planner, rows, node.real("epsilon")));
  scale_and_shift(planner, node, elementwise(planner, regrouped(normal, groups, pixels, sizes), sizes));
}

void plan_best(Planner& planner, const Node& node) {
  Value x = planner.value(node.inputs[0]);
  const bool is_class = node.op == "best_class";
  if (!is_class) {
    for (Ints* list : {&x.view.sizes, &x.view.strides})
      std::rotate(list->begin() + node.integer("axis"), list->begin() + node.integer("axis") + 1,
                  list->end());
  }
  x = planner.texels(x);
  const Ints& sizes = planner.graph().output(node).sizes;
  const int64_t rows = count_of(sizes);
  const Value places = planner.fresh(sizes, Storage::longs), values = planner.fresh({rows, 1});
  const Teams teams(planner, x);
  planner.plan().launch("best", teams.work,
                        {places.storage, values.storage, x.storage, rows, teams.size, x.channels,
                         node.op == "arg_min" ? -1.f : 1.f, is_class && node.integer("softmax")});
  planner.set(node.outputs[0], places);
  if (is_class) planner.set(node.outputs[1], planner.reshaped(values, sizes));
}

void check_cumulative_sum(const Graph& graph, const Node& node) {
  decline_unless(is_long(graph.input(node).dtype), "it has running sums of int32 and int64 only");
}

void plan_cumulative_sum(Planner& planner, const Node& node) {
  const Value x = planner.longs(planner.value(node.inputs[0])),
              out = planner.fresh(x.sizes(), Storage::longs);
  const int64_t axis = node.integer("axis"), size = x.sizes()[axis];
  planner.plan().launch("cumulate", line_of(count_of(x.sizes()) / size),
                        {out.storage, x.storage, size, out.view.strides[axis], node.integer("exclusive"),
                         bits_of(planner.graph().input(node).dtype)});
  planner.set(node.outputs[0], out);
}

constexpr Op ops[] = {
    {"reduce_sum", check_floats, plan_reduce},
    {"reduce_mean", check_floats, plan_reduce},
    {"reduce_max", check_floats, plan_reduce},
    {"reduce_min", check_floats, plan_reduce},
    {"reduce_product", check_floats, plan_reduce},
    {"softmax", check_floats, plan_softmax},
    {"layer_norm", check_floats, plan_layer_norm},
    {"group_norm", check_floats, plan_group_norm},
    {"arg_max", check_floats, plan_best},
    {"arg_min", check_floats, plan_best},
    {"best_class", check_floats, plan_best},
    {"cumulative_sum", check_cumulative_sum, plan_cumulative_sum},
};

}  // namespace

Value softmax(Planner& planner, const Value& x) {
  Value out = planner.fresh(x.sizes());
  const Teams teams(planner, x);
  planner.plan().launch("softmax", teams.work,
                        {out.storage, x.storage, rows_of(x.sizes()), teams.size, x.channels});
  return out;
}

std::span<const Op> fold_ops() { return ops; }

}  // namespace sampan::backend::opencl
