#include "ops/type.h"

#include <algorithm>

namespace sampan {

bool Type::is_sized() const {
  return std::all_of(shape.begin(), shape.end(), [](int64_t size) { return size >= 0; });
}

Ints Type::ints() const {
  const int64_t count = shape.count();
  require<UnsupportedError>(count >= 0, "the length of the list {} is not known before the model runs",
                            *this);
  require(count <= 4096, "{} is too long for a list of sizes or axes", *this);
  if (!value.defined()) return std::ssize(partial) == count ? partial : Ints(count, unknown_int);
  // A known element must not pass for an unknown one. As a size or a bound, its neighbour means the same.
  Ints elements = to_ints(value);
  std::replace(elements.begin(), elements.end(), unknown_int, unknown_int + 1);
  return elements;
}

std::optional<double> Type::scalar() const {
  require(may_equal(shape.count(), 1), "one number is needed, not {}", *this);
  if (!value.defined()) return std::nullopt;
  return to_doubles(value)[0];
}

std::string to_string(const Type& type) {
  return type.present ? text("{}{}", type.dtype, type.shape) : "nothing";
}

int wrap_axis(int64_t axis, int rank) {
  require(axis >= -rank && axis < rank, "there is no axis {} in a tensor of rank {}", axis, rank);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Shape broadcast(const Shape& a, const Shape& b) {
  Shape out = a.rank() >= b.rank() ? a : b;
  const Shape& other = a.rank() >= b.rank() ? b : a;
  for (int axis = 0; axis < other.rank(); ++axis) {
    int64_t& size = out[out.rank() - other.rank() + axis];
    if (other[axis] == 1) continue;
    require(size == 1 || may_equal(size, other[axis]), "the shapes {} and {} do not broadcast", a, b);
    if (size == 1 || size < 0) size = other[axis];
  }
  return out;
}

Tensor broadcast_view(const Tensor& tensor, const Shape& shape) {
  const int added = shape.rank() - tensor.rank();
  require(added >= 0, "{} does not broadcast to {}", tensor.shape(), shape);
  Shape strides = shape;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const int64_t size = axis < added ? 1 : tensor.shape()[axis - added];
    require(size == 1 || size == shape[axis], "{} does not broadcast to {}", tensor.shape(), shape);
    strides[axis] = size == 1 ? 0 : tensor.strides()[axis - added];
  }
  return tensor.strided(shape, strides);
}

void require_rank(const Type& type, int rank, std::string_view what) {
  require(type.rank() == rank, "{} must have {} axes, but is {}", what, rank, type);
}

void require_dtype(const Type& type, DType dtype, std::string_view what) {
  require(type.dtype == dtype, "{} must be {}, but is {}", what, dtype, type);
}

}  // namespace sampan
