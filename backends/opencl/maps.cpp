// Pools and resizes. The host works out which cells each output column and line reads, so one kernel serves
// every kind, and no device's rounding moves a nearest cell.
#include <cmath>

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

enum Mode : uint8_t { nearest, linear, cubic };
enum Grid : uint8_t { corners, half_pixel, origin };

/// As in kernels/resample.cl.
struct Tap {
  cl_int place;
  float weight;
};

/// Keys' kernel.
float cubic_weight(float distance) {
  constexpr float a = -0.75f;
  const float d = std::abs(distance);
  if (d <= 1) return ((a + 2) * d - (a + 3)) * d * d + 1;
  return d < 2 ? ((a * d - 5 * a) * d + 8 * a) * d - 4 * a : 0;
}

/// Appends the 1, 2 or 4 taps of one output cell.
void add_taps(std::vector<Tap>& taps, const Node& node, float step, int64_t size, int64_t index) {
  const auto add = [&](double place, float weight) {
    taps.push_back({static_cast<cl_int>(std::clamp(place, 0.0, static_cast<double>(size - 1))), weight});
  };
  const int64_t mode = node.integer("mode"), grid = node.integer("grid");
  float position = grid == half_pixel ? static_cast<float>(step * (static_cast<double>(index) + 0.5) - 0.5)
                                      : step * static_cast<float>(index);
  if (mode != cubic) position = std::max(position, 0.f);
  const float base = std::floor(position), rest = position - base;
  if (mode == nearest) return add(grid == origin ? position : position + 0.5, 1);
  if (mode == linear) return add(base, 1 - rest), add(base + 1.0, rest);
  for (const float k : {-1.f, 0.f, 1.f, 2.f}) add(double{base} + k, cubic_weight(rest - k));
}

/// What both resizing kernels take after their result. `sizes` are those of the resized map.
Arguments resampling(Planner& planner, const Node& node, const Ints& sizes) {
  const Value x = planner.texels(node.inputs[0]);
  const Ints from = plane_of(x.sizes()), to = plane_of(sizes);
  const std::vector<double>& steps = node.reals("steps");
  std::vector<Tap> taps;
  for (const int axis : {0, 1}) {
    const auto step = static_cast<float>(axis == 0 ? steps.back() : steps.size() > 1 ? steps[0] : 1);
    for (int64_t i = 0; i < to[axis]; ++i) add_taps(taps, node, step, from[axis], i);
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
