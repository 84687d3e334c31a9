// Tensor arrays, whose items have one dtype and rank but any sizes. An array is two tensors: `elements`, a
// vector of all the items' elements in turn, and `shapes`, int64 [items, rank]. An index is one int64, and
// counts from the end if it is negative.
#pragma once

#include "ops/op.h"

namespace sampan {

/// (elements, shapes, item, index) gives the new elements and shapes. An index of `items` appends.
struct ArrayWrite {
  static constexpr const char* name = "array_write";

  Types infer(Inputs in) const;
  void run(const Call& call) const;
};

/// (elements, shapes, index) gives one item.
struct ArrayRead {
  static constexpr const char* name = "array_read";

  Types infer(Inputs in) const;
  void run(const Call& call) const;
};

/// (elements, shapes, start, end) gives the elements and shapes of a Python slice of the items.
struct ArraySlice {
  static constexpr const char* name = "array_slice";

  Types infer(Inputs in) const;
  void run(const Call& call) const;
};

/// (elements, shapes) gives the items joined along `axis`, and the size of each along it as int64 [items].
struct ArrayJoin {
  static constexpr const char* name = "array_join";
  int axis = 0;
  /// The axis is a new one.
  bool stacks = false;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
};

/// The first item of Python's `[start:end]`, and the one after the last.
std::pair<int64_t, int64_t> clamped_range(int64_t start, int64_t end, int64_t length);

}  // namespace sampan
