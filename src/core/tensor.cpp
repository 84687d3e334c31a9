#include <sampan/tensor.h>

#include <algorithm>
#include <cstring>

#include "core/elements.h"
#include "core/memory.h"

namespace sampan {

std::string to_string(DType dtype) {
  constexpr const char* names[] = {"bool",  "int8",    "uint8",    "int16",   "int32",
                                   "int64", "float16", "bfloat16", "float32", "float64"};
  return names[static_cast<int>(dtype)];
}

Shape::Shape(std::span<const int64_t> sizes) {
  require(sizes.size() <= max_rank, "a tensor has at most {} axes, not {}", max_rank, sizes.size());
  std::copy(sizes.begin(), sizes.end(), sizes_);
  rank_ = static_cast<int>(sizes.size());
}

void Shape::push_back(int64_t size) {
  require(rank_ < max_rank, "a tensor has at most {} axes", max_rank);
  sizes_[rank_++] = size;
}

int64_t Shape::count(int first, int last) const {
  // The limit holds for the other sizes of an empty tensor too, so that its strides cannot overflow.
  // With 32-bit addresses, the size in bytes must not overflow either.
  constexpr int bits = sizeof(size_t) == 4 ? 28 : 40;
  constexpr int64_t limit = int64_t{1} << bits;
  int64_t product = 1;
  bool empty = false, unknown = false;
  for (int axis = first; axis < last; ++axis) {
    const int64_t size = sizes_[axis];
    empty |= size == 0;
    unknown |= size < 0;
    if (size > 0 && (__builtin_mul_overflow(product, size, &product) || product > limit)) {
      fail("the shape {} has more than 2^{} elements", *this, bits);
    }
  }
  return unknown ? dynamic : empty ? 0 : product;
}

bool Shape::operator==(const Shape& other) const {
  return std::equal(begin(), end(), other.begin(), other.end());
}

std::string to_string(const Shape& shape) {
  std::string out = "[";
  for (const int64_t size : shape) {
    out += out.size() > 1 ? "," : "";
    out += size == Shape::dynamic ? "?" : std::to_string(size);
  }
  return out + "]";
}

Tensor::Tensor(DType dtype, const Shape& shape) : Tensor(uninitialized_tensor(dtype, shape)) {
  std::memset(data_, 0, bytes());
}

Tensor Tensor::borrow(DType dtype, const Shape& shape, const void* data, std::shared_ptr<const void> owner) {
  require(shape.count() >= 0, "a tensor cannot have the shape {}", shape);
  Tensor tensor;
  tensor.owner_ = std::move(owner);
  tensor.data_ = const_cast<void*>(data);
  tensor.shape_ = shape;
  tensor.strides_ = row_major_strides(shape);
  tensor.dtype_ = dtype;
  tensor.defined_ = true;
  return tensor;
}

bool Tensor::is_dense() const {
  return (reinterpret_cast<uintptr_t>(data_) & (size_of(dtype_) - 1)) == 0 && is_row_major(*this);
}

Tensor Tensor::clone() const {
  if (!defined_) return {};
  Tensor copy = uninitialized_tensor(dtype_, shape_);
  copy_elements(*this, copy);
  return copy;
}

Tensor Tensor::reshaped(const Shape& shape) const {
  require(shape.count() == count(), "{} cannot be reshaped to {}", shape_, shape);
  return (is_row_major(*this) ? *this : clone()).strided(shape, row_major_strides(shape));
}

Tensor Tensor::strided(const Shape& shape, const Shape& strides, int64_t offset) const {
  require(strides.rank() == shape.rank(), "the shape {} needs {} strides, not {}", shape, shape.rank(),
          strides.rank());
  Tensor view = *this;
  view.shape_ = shape;
  view.strides_ = strides;
  // Planning takes views of tensors with no data, and arithmetic on a null pointer is undefined.
  const uintptr_t address =
      reinterpret_cast<uintptr_t>(data_) + static_cast<uintptr_t>(offset) * size_of(dtype_);
  view.data_ = reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
  return view;
}

void Tensor::refuse_as(DType wanted) const { fail("the tensor holds {}, not {}", dtype_, wanted); }

}  // namespace sampan
