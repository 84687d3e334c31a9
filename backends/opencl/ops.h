// The ops that the device takes.
#pragma once

#include <span>

#include "opencl/planner.h"

namespace sampan::backend::opencl {

struct Op {
  std::string_view name;
  /// Declines what `plan` cannot do. Sizes may be unknown.
  void (*check)(const Graph& graph, const Node& node);
  /// Sets the node's outputs.
  void (*plan)(Planner& planner, const Node& node);
};

std::span<const Op> elementwise_ops();
std::span<const Op> product_ops();
std::span<const Op> map_ops();
std::span<const Op> fold_ops();
std::span<const Op> move_ops();

/// For `Op::check`: the first input is float32; and it is also a map with one or two spatial axes.
void check_floats(const Graph& graph, const Node& node);
void check_plane(const Graph& graph, const Node& node);

/// A number for each spatial axis as the kernels' (across, down). A line is a plane with `otherwise`
/// downwards.
inline Ints pair_of(const Ints& numbers, int64_t otherwise = 1) {
  return {numbers.back(), numbers.size() > 1 ? numbers[0] : otherwise};
}
/// The width and the height of a map.
inline Ints plane_of(const Ints& sizes) { return pair_of({sizes.begin() + 1, sizes.end() - 1}); }

/// The launch of no steps yet on `x`, broadcast to `sizes`.
Pending elementwise(Planner& planner, const Value& x, const Ints& sizes);
/// Along the last axis.
Value softmax(Planner& planner, const Value& x);

}  // namespace sampan::backend::opencl
