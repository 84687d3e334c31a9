// Ops that read or write at places that are data. They take every dtype. An index may count from the end; one
// out of range is an error.
#pragma once

#include "ops/op.h"

namespace sampan {

/// (x, index): numpy.take along `axis`, with an index of any rank.
struct Gather {
  static constexpr const char* name = "gather";
  int axis = 0;
  /// A negative index counts from the end, instead of being an error.
  bool wraps = true;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
  Values gradient(const Backward& b) const;
};

/// (x, index [..., k]): for each row of the index, x[row[0], ..., row[k - 1]].
struct GatherND {
  static constexpr const char* name = "gather_nd";

  Types infer(Inputs in) const;
  void run(const Call& call) const;
  Values gradient(const Backward& b) const;
};

/// (x, index, updates): x with the updates merged, in order, into the parts that GatherND would read. The
/// updates broadcast to those parts.
struct ScatterND {
  enum Merge : uint8_t { assign, add, multiply, max, min };
  static constexpr const char* name = "scatter_nd";
  Merge merge = assign;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
  Values gradient(const Backward& b) const;
  Kept keeps(const Backward& b) const;
};

/// (x, index) of one rank: each element of the result is x's at the same place, but for the one along `axis`,
/// which the index gives. The result has the index's shape.
struct TakeAlong {
  static constexpr const char* name = "take_along";
  int axis = 0;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
  Values gradient(const Backward& b) const;
};

/// The places of the true elements of a boolean tensor, as int64 [count, rank].
struct NonZero {
  static constexpr const char* name = "nonzero";

  Types infer(Inputs in) const;
  void run(const Call& call) const;
};

/// (x, starts, ends, steps?, value): x with `value` broadcast into the part that a Slice would show.
struct SetSlice {
  static constexpr const char* name = "set_slice";
  Ints axes;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
  Values gradient(const Backward& b) const;
};

Value gather(Value x, Value index, int axis);
Value gather_nd(Value x, Value index);
Value scatter_nd(Value x, Value index, Value updates, ScatterND::Merge merge);
/// The reverse of `gather`, for updates of the shape that it would give.
Value scatter(Value x, Value index, Value updates, int axis, ScatterND::Merge merge);
Value take_along(Value x, Value index, int axis);
/// The reverse of `take_along`.
Value put_along(Value x, Value index, Value updates, int axis, ScatterND::Merge merge);
/// For any dtype.
Value nonzero(Value x);
/// The elements of x where the mask, which broadcasts with it, is true.
Value masked_select(Value x, Value mask);
/// An index for `gather_nd` from one integer tensor for each axis. They broadcast.
Value join_indices(const Values& indices);
/// The same tensors, all expanded to the shape that they broadcast to.
Values broadcast_together(const Values& tensors);

}  // namespace sampan
