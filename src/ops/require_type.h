#pragma once

#include <algorithm>

#include "ops/type.h"

namespace sampan {

/// Throws, naming the input as `what`, unless it has the dtype and may have the shape. A dynamic size in
/// `shape` allows any.
inline void require_type(const Type& type, DType dtype, const Shape& shape, std::string_view what) {
  require(type.dtype == dtype &&
              std::equal(shape.begin(), shape.end(), type.shape.begin(), type.shape.end(), may_equal),
          "{} must be {}{}, not {}", what, dtype, shape, type);
}

/// For `require_type`.
constexpr int64_t any_size = Shape::dynamic;

}  // namespace sampan
