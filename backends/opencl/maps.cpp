// Pools and resizes. The host works out which cells each output column and line reads, so one kernel serves
// every kind, and no device's rounding moves a nearest cell.
#include "common/resize.h"
#include "opencl/ops.h"

namespace sampan::backend::opencl {
namespace {

/// As in kernels/pool.cl.
struct Cells {
  cl_int first, count, step, divisor;

  Cells(int64_t from, int64_t many, int64_t apart, int64_t share)
      : first(static_cast<cl_int>(from)),
        count(static_cast<cl_int>(many)),
        step(static_cast<cl_int>(apart)),
        divisor(static_cast<cl_int>(share)) {}
};

/// `axis` is 0 across and 1 down.
Cells window_cells(const Node& node, int axis, int64_t size, int64_t index) {
  const auto number = [&](const char* name, int64_t otherwise) {
    return pair_of(node.integers(name), otherwise)[axis];
  };
  const int64_t start = index * number("strides", 1) - number("before", 0), step = number("dilations", 1);
  const int64_t taps = number("taps", 1), counted = node.op == "max_pool" ? 0 : number("counted", 0);
  const auto taps_before = [&](int64_t limit) {
    return std::clamp<int64_t>(ceil_div(limit - start, step), 0, taps);
  };
  return {start + taps_before(0) * step, taps_before(size) - taps_before(0), step,
          taps_before(size + counted) - taps_before(-counted)};
}

Cells adaptive_cells(int64_t size, int64_t outputs, int64_t index) {
  const int64_t first = index * size / outputs, count = ceil_div((index + 1) * size, outputs) - first;
  return {first, count, 1, count};
}

void plan_pool(Planner& planner, const Node& node) {
  const Value x = planner.texels(node.inputs[0]), out = planner.fresh(planner.graph().output(node).sizes);
  const Ints from = plane_of(x.sizes()), to = plane_of(out.sizes());
  std::vector<Cells> cells;
  for (const int axis : {0, 1}) {
    for (int64_t i = 0; i < to[axis]; ++i)
      cells.push_back(node.op.starts_with("adaptive") ? adaptive_cells(from[axis], to[axis], i)
                                                      : window_cells(node, axis, from[axis], i));
  }
  planner.plan().launch(
      "pool", line_of(out.storage->size),
      {out.storage, x.storage, planner.table(cells), x.channels, from, to, node.op.ends_with("max_pool")});
  planner.set(node.outputs[0], out);
}

/// What both resizing kernels take after their result. `sizes` are those of the resized map.
Arguments resampling(Planner& planner, const Node& node, const Ints& sizes) {
  const Value x = planner.texels(node.inputs[0]);
  const Ints from = plane_of(x.sizes()), to = plane_of(sizes);
  const std::vector<double>& steps = node.reals("steps");
  std::vector<Tap> taps;  // As in kernels/resample.cl.
  for (const int axis : {0, 1}) {
    const Resampling along(node, from[axis], to[axis],
                           axis == 0          ? steps.back()
                           : steps.size() > 1 ? steps[0]
                                              : 1);
    for (int64_t i = 0; i < along.out; ++i) {
      for (int k = 0; k < along.taps(); ++k) taps.push_back(along.tap(i, k));
    }
  }
  return {x.storage, planner.table(taps), std::ssize(taps) / (to[0] + to[1]), x.channels, from, to};
}

void plan_resize(Planner& planner, const Node& node) {
  const Ints& sizes = planner.graph().output(node).sizes;
  planner.set(node.outputs[0],
              Pending{"resize", line_of(texels_of(sizes)), sizes, resampling(planner, node, sizes)});
}

void plan_resize_arg_max(Planner& planner, const Node& node) {
  Ints sizes = planner.graph().output(node).sizes;
  const Value out = planner.fresh(sizes, Storage::longs);
  sizes.push_back(1);
  Arguments arguments = resampling(planner, node, sizes);
  arguments.insert(arguments.begin(), out.storage);
  planner.plan().launch("resize_arg_max", line_of(count_of(sizes)), std::move(arguments));
  planner.set(node.outputs[0], out);
}

constexpr Op ops[] = {
    {"max_pool", check_plane, plan_pool},          {"average_pool", check_plane, plan_pool},
    {"adaptive_max_pool", check_plane, plan_pool}, {"adaptive_average_pool", check_plane, plan_pool},
    {"resize", check_plane, plan_resize},          {"resize_arg_max", check_plane, plan_resize_arg_max},
};

}  // namespace

std::span<const Op> map_ops() { return ops; }

}  // namespace sampan::backend::opencl
