// Helpers for `infer`.
#pragma once

#include "ops/type.h"

namespace sampan {

/// No axis may be longer. Sums and small multiples of such sizes cannot overflow.
constexpr int64_t max_size = int64_t{1} << 40;

/// The type of a short integer tensor with these elements: a value if none is `unknown_int`, else a partial.
Type with_elements(DType dtype, const Shape& shape, Ints elements);
/// Whether `type` is an integer scalar or vector short enough to be a list of sizes.
bool is_size_list(const Type& type);

/// Throws unless `axis` lies in [0, rank).
void require_axis(int64_t axis, int rank);
/// Throws unless `axes` ascend within [0, rank).
void require_ascending(const Ints& axes, int rank);
/// `axes` counted from the front and sorted, with repeats dropped.
Ints sorted_axes(const Ints& axes, int rank);
/// For `require_type`.
constexpr int64_t any_size = Shape::dynamic;
/// Throws, naming the input as `what`, unless it has the dtype and may have the shape.
void require_type(const Type& type, DType dtype, const Shape& shape, std::string_view what);

/// Throws unless the type is a float, or an integer; the error names the input as `what`.
void require_float(const Type& type, std::string_view what);
void require_integer(const Type& type, std::string_view what);

/// `shape` without the ascending `axes`, or with them of size 1 if they are kept.
Shape without_axes(const Shape& shape, const Ints& axes, bool keep = false);
/// `index` counted from the front of an axis. Throws unless it lies in [-size, size).
inline int64_t wrap_index(int64_t index, int64_t size) {
  require(index >= -size && index < size, "index {} is out of range for an axis of size {}", index, size);
  return index < 0 ? index + size : index;
}

}  // namespace sampan
