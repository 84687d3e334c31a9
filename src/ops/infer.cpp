#include "ops/infer.h"

#include <algorithm>

#include "core/memory.h"

namespace sampan {

Type with_elements(DType dtype, const Shape& shape, Ints elements) {
  const auto unknown = std::count(elements.begin(), elements.end(), unknown_int);
  if (unknown > 0) return {dtype, shape, {}, unknown < std::ssize(elements) ? std::move(elements) : Ints{}};
  const Tensor value = uninitialized_tensor(dtype, shape);
  if (dtype == DType::i32) {
    std::copy(elements.begin(), elements.end(), value.data<int32_t>());
  } else {
    std::copy(elements.begin(), elements.end(), value.data<int64_t>());
  }
  return Type::of(value);
}

bool is_size_list(const Type& type) {
  constexpr int longest = 4 * Shape::max_rank;
  return (type.dtype == DType::i32 || type.dtype == DType::i64) &&
         (type.rank() == 0 || (type.rank() == 1 && type.shape[0] >= 0 && type.shape[0] <= longest));
}

void require_axis(int64_t axis, int rank) {
  require(axis >= 0 && axis < rank, "axis {} is out of range for rank {}", axis, rank);
}

void require_ascending(const Ints& axes, int rank) {
  int64_t previous = -1;
  for (const int64_t axis : axes) {
    require(axis > previous && axis < rank, "axes {} are repeated or out of range for rank {}", axes, rank);
    previous = axis;
  }
}

Ints sorted_axes(const Ints& axes, int rank) {
  Ints sorted;
  for (const int64_t axis : axes) sorted.push_back(wrap_axis(axis, rank));
  std::sort(sorted.begin(), sorted.end());
  sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
  return sorted;
}

void require_type(const Type& type, DType dtype, const Shape& shape, std::string_view what) {
  require(type.dtype == dtype &&
              std::equal(shape.begin(), shape.end(), type.shape.begin(), type.shape.end(), may_equal),
          "{} must be {}{}, not {}", what, dtype, shape, type);
}

void require_float(const Type& type, std::string_view what) {
  require(is_float(type.dtype), "{} must hold floats, but is {}", what, type);
}

void require_integer(const Type& type, std::string_view what) {
  require(is_integer(type.dtype), "{} must hold integers, but is {}", what, type);
}

Shape without_axes(const Shape& shape, const Ints& axes, bool keep) {
  require_ascending(axes, shape.rank());
  Shape result;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (!std::binary_search(axes.begin(), axes.end(), axis)) {
      result.push_back(shape[axis]);
    } else if (keep) {
      result.push_back(1);
    }
  }
  return result;
}

}  // namespace sampan
