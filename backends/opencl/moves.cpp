// Ops that move elements, or only show them differently.
#include "opencl/ops.h"

namespace sampan::backend::opencl {
namespace {

void check_nothing(const Graph& /*graph*/, const Node& /*node*/) {}

void check_texels(const Graph& graph, const Node& node) {
  decline_unless(!is_long(graph.input(node).dtype), "it has no kernel for this op on int32 and int64");
}

void plan_view(Planner& planner, const Node& node) {
  const Ints& sizes = planner.graph().output(node).sizes;
  Value x = planner.value(node.inputs[0]);
  if (node.op == "reshape") x = planner.reshaped(x, sizes);
  if (node.op == "expand") x.view = x.view.expanded(sizes);
  if (node.op == "transpose") x.view = x.view.transposed(node.integers("order"));
  if (node.op == "slice") x.view = x.view.sliced(node.integers("starts"), node.integers("steps"), sizes);
  planner.set(node.outputs[0], std::move(x));
}

/// Along the last axis, in pairs.
Value join(Planner& planner, std::span<const int> ids) {
  if (ids.size() == 1) return planner.texels(ids[0]);
  const Value x = join(planner, ids.first(ids.size() / 2)), y = join(planner, ids.subspan(ids.size() / 2));
  Ints sizes = x.sizes();
  sizes.back() += y.channels;
  Value out = planner.fresh(sizes);
  planner.plan().launch("join", line_of(out.storage->size),
                        {out.storage, x.storage, x.channels, y.storage, y.channels});
  return out;
}

void plan_concat(Planner& planner, const Node& node) {
  const Tensor& result = planner.graph().output(node);
  const int64_t axis = node.integer("axis");
  const auto ends_in_a_texel = [&](int id) { return planner.graph().tensors[id].sizes.back() % 4 != 0; };
  if (!is_long(result.dtype) && axis == result.rank() - 1 &&
      std::any_of(node.inputs.begin(), node.inputs.end() - 1, ends_in_a_texel))
    return planner.set(node.outputs[0], join(planner, node.inputs));

  const Value out = planner.fresh(result.sizes, is_long(result.dtype) ? Storage::longs : Storage::texels);
  const auto span_of = [&](const Value& x) { return texels_of({x.sizes().begin() + axis, x.sizes().end()}); };
  int64_t first = 0;
  for (const int id : node.inputs) {
    if (is_long(result.dtype)) {
      const Value x = planner.value(id);
      planner.integers("copy", out.as({x.sizes(), out.view.strides, first}), x, x);
      first += x.sizes()[axis] * out.view.strides[axis];
    } else {
      const Value x = planner.texels(id);
      planner.plan().launch("place", line_of(texels_of(x.sizes())),
                            {out.storage, x.storage, first, span_of(x), span_of(out)});
      first += span_of(x);
    }
  }
  planner.set(node.outputs[0], out);
}

/// As in kernels/gather.cl.
enum Negative : uint8_t { negative_fails, negative_wraps, negative_fills };

Value gather(Planner& planner, const Value& x, int64_t axis, Storage* indices, const Ints& sizes,
             Negative negative, float filler) {
  const Ints& from = x.sizes();
  const int64_t count = count_of(sizes) / (count_of(from) / from[axis]);
  const int64_t inner = axis == std::ssize(from) - 1 ? 0 : texels_of({from.begin() + axis + 1, from.end()});
  Value out = planner.fresh(sizes);
  planner.plan().launch("gather", line_of(out.storage->size),
                        {out.storage, out.channels, x.storage, indices, count, from[axis], inner,
                         int{negative}, filler, planner.plan().fault()});
  return out;
}

void check_gather(const Graph& graph, const Node& node) {
  check_texels(graph, node);
  decline_unless(is_long(graph.input(node, 1).dtype), "the index is neither int32 nor int64");
}

void plan_gather(Planner& planner, const Node& node) {
  const Value x = planner.texels(node.inputs[0]), indices = planner.longs(planner.value(node.inputs[1]));
  planner.set(node.outputs[0],
              gather(planner, x, node.integer("axis"), indices.storage, planner.graph().output(node).sizes,
                     node.integer("wraps") ? negative_wraps : negative_fails, 0));
}

/// The cell of an axis that padding shows at `place`, or -1 for the constant.
int64_t padded_source(int64_t mode, int64_t place, int64_t size) {
  if (place >= 0 && place < size) return place;
  if (mode == pad_constant) return -1;
  if (mode == pad_replicate) return place < 0 ? 0 : size - 1;
  if (mode == pad_circular) return (place % size + size) % size;
  const int64_t period = std::max<int64_t>(2 * size - 2, 1), phase = std::abs(place) % period;
  return phase < size ? phase : period - phase;
}

// A gather for each axis that grows.
void plan_pad(Planner& planner, const Node& node) {
  Value x = planner.texels(node.inputs[0]);
  const Ints& to = planner.graph().output(node).sizes;
  for (int64_t axis = 0; axis < std::ssize(to); ++axis) {
    Ints sizes = x.sizes(), indices(to[axis]);
    if (sizes[axis] == to[axis]) continue;
    const int64_t mode = node.integer("mode"), before = node.integers("before")[axis];
    for (int64_t i = 0; i < to[axis]; ++i) indices[i] = padded_source(mode, i - before, sizes[axis]);
    sizes[axis] = to[axis];
    x = gather(planner, x, axis, planner.table(indices), sizes, negative_fills, node.real("value"));
  }
  planner.set(node.outputs[0], x);
}

constexpr Op ops[] = {
    {"reshape", check_nothing, plan_view},   {"expand", check_nothing, plan_view},
    {"transpose", check_nothing, plan_view}, {"slice", check_nothing, plan_view},
    {"concat", check_nothing, plan_concat},  {"gather", check_gather, plan_gather},
    {"pad", check_floats, plan_pad},
};

}  // namespace

std::span<const Op> move_ops() { return ops; }

}  // namespace sampan::backend::opencl
