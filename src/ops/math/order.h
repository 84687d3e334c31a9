// Ops that depend on the order of elements along an axis. They sort NaN as larger than any number, and equal
// elements by their place.
#pragma once

#include "ops/op.h"

namespace sampan {

/// (x, k): the k largest or smallest elements along `axis`, best first, and their places as int64.
struct TopK {
  static constexpr const char* name = "top_k";
  int axis = 0;
  bool largest = true;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
  Values gradient(const Backward& b) const;
};

/// Each element folded with all those before it along `axis`.
struct Cumulate {
  enum Kind : uint8_t { sum, product, max, min, log_sum_exp };
  static constexpr const char* name = "cumulate";
  Kind kind = sum;
  int axis = 0;
  /// Leave the element itself out.
  bool exclusive = false;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
  Values gradient(const Backward& b) const;
  Kept keeps(const Backward& b) const;
};

/// Groups the equal rows of x [n, ...]. Gives three int64 vectors: each group's first row, each row's group,
/// and each group's size.
struct GroupRows {
  enum Order : uint8_t {
    ascending,
    first_seen,
    runs,  // only neighbours form a group
  };
  static constexpr const char* name = "group_rows";
  Order order = ascending;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
};

/// (sorted [..., n], values [..., m]): where each value would go in its row, as int64. One vector serves
/// values of any shape.
struct SearchSorted {
  static constexpr const char* name = "search_sorted";
  /// After the elements that equal it, not before them.
  bool after = false;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
};

/// The elements and their places. A 0-d x is its own result.
Values top_k(Value x, Value k, int axis, bool largest);
Values sort(Value x, int axis, bool descending);
Value cumulate(Cumulate::Kind kind, Value x, int axis, bool exclusive = false);
/// The running `max` or `min`, and the last place so far that holds it.
Values running_extreme(Cumulate::Kind kind, Value x, int axis);

}  // namespace sampan
