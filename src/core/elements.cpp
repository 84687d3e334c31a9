#include "core/elements.h"

#include <algorithm>
#include <cstring>

#include "core/memory.h"

namespace sampan {
namespace {

template <class To>
std::vector<To> converted(const Tensor& tensor) {
  require(tensor.defined(), "the tensor's elements are not known");
  const Tensor dense = tensor.dense();
  std::vector<To> out(dense.count());
  // A file or a caller may hold any byte in a boolean.
  const bool is_boolean = dense.dtype() == DType::boolean;
  visit_dtype(is_boolean ? DType::u8 : dense.dtype(), [&](auto zero) {
    const auto* from = static_cast<const decltype(zero)*>(dense.raw());
    for (size_t i = 0; i < out.size(); ++i)
      out[i] = is_boolean ? static_cast<To>(from[i] != 0) : convert<To>(from[i]);
  });
  return out;
}

/// One axis of a copy, with its steps in bytes.
struct Axis {
  int64_t size = 1, from = 0, to = 0;
};

/// Square blocks keep both sides of a transpose in the cache.
template <int bytes>
void copy_plane(const char* from, char* to, Axis outer, Axis inner) {
  constexpr int64_t block = 32;
  for (int64_t i0 = 0; i0 < outer.size; i0 += block) {
    const int64_t i1 = std::min(outer.size, i0 + block);
    for (int64_t j0 = 0; j0 < inner.size; j0 += block) {
      const int64_t count = std::min(block, inner.size - j0);
      for (int64_t i = i0; i < i1; ++i) {
        const char* source = from + i * outer.from + j0 * inner.from;
        char* target = to + i * outer.to + j0 * inner.to;
#pragma GCC unroll 4
        for (int64_t j = 0; j < count; ++j)
          std::memcpy(target + j * inner.to, source + j * inner.from, bytes);
      }
    }
  }
}

void copy_axes(const char* from, char* to, std::span<const Axis> axes, int64_t bytes) {
  if (axes.size() > 2) {
    for (int64_t i = 0; i < axes[0].size; ++i) {
      copy_axes(from + i * axes[0].from, to + i * axes[0].to, axes.subspan(1), bytes);
    }
    return;
  }
  Axis outer = axes[0], inner = axes[1];
  if (inner.from == bytes && inner.to == bytes && inner.size > 4) {
    for (int64_t i = 0; i < outer.size; ++i)
      std::memcpy(to + i * outer.to, from + i * outer.from, inner.size * bytes);
    return;
  }
  if (inner.from == 0 && inner.to == bytes && bytes == 4) {
    // A broadcast, such as zeros or a sum's gradient.
    for (int64_t i = 0; i < outer.size; ++i) {
      uint32_t value = 0;
      std::memcpy(&value, from + i * outer.from, 4);
      for (int64_t j = 0; j < inner.size; ++j) std::memcpy(to + i * outer.to + 4 * j, &value, 4);
    }
    return;
  }
  if (inner.size < 8 && outer.size > inner.size) std::swap(inner, outer);
  switch (bytes) {
    case 1: return copy_plane<1>(from, to, outer, inner);
    case 2: return copy_plane<2>(from, to, outer, inner);
    case 4: return copy_plane<4>(from, to, outer, inner);
    default: return copy_plane<8>(from, to, outer, inner);
  }
}

}  // namespace

Tensor scalar_tensor(DType dtype, double value) {
  Tensor tensor = uninitialized_tensor(dtype, {});
  visit_dtype(dtype, [&](auto zero) { *tensor.data<decltype(zero)>() = convert<decltype(zero)>(value); });
  return tensor;
}

Tensor ints_tensor(const Ints& values) { return Tensor::copy_of({std::ssize(values)}, values.data()); }
Tensor floats_tensor(const std::vector<float>& values) {
  return Tensor::copy_of({std::ssize(values)}, values.data());
}

Ints to_ints(const Tensor& tensor) { return converted<int64_t>(tensor); }
std::vector<double> to_doubles(const Tensor& tensor) { return converted<double>(tensor); }
std::vector<float> to_floats(const Tensor& tensor) { return converted<float>(tensor); }

Shape row_major_strides(const Shape& shape) {
  Shape strides = shape;
  uint64_t stride = 1;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    strides[axis] = static_cast<int64_t>(stride);
    stride *= static_cast<uint64_t>(std::max<int64_t>(shape[axis], 1));
  }
  return strides;
}

bool is_row_major(const Tensor& tensor) {
  int64_t stride = 1;
  for (int axis = tensor.rank() - 1; axis >= 0; --axis) {
    const int64_t size = tensor.shape()[axis];
    if (size != 1 && tensor.strides()[axis] != stride) return tensor.count() == 0;
    stride *= size;
  }
  return true;
}

void copy_elements(const Tensor& from, const Tensor& to) {
  require<Error>(from.shape() == to.shape() && from.dtype() == to.dtype(), "cannot copy {}{} into {}{}",
                 from.dtype(), from.shape(), to.dtype(), to.shape());
  if (from.count() == 0) return;
  const auto bytes = static_cast<int64_t>(size_of(from.dtype()));
  // Two unit axes in front, so that there is always a plane.
  Axis axes[Shape::max_rank + 2];
  Axis* const first = axes + 2;
  Axis* end = first;
  for (int i = 0; i < from.rank(); ++i) {
    const Axis axis{from.shape()[i], from.strides()[i] * bytes, to.strides()[i] * bytes};
    if (axis.size == 1) continue;
    if (end > first && end[-1].from == axis.from * axis.size && end[-1].to == axis.to * axis.size) {
      end[-1] = {end[-1].size * axis.size, axis.from, axis.to};
    } else {
      *end++ = axis;
    }
  }
  // The source's own inner axis joins the target's in the plane.
  if (end - first > 2) {
    Axis* inner = std::find_if(first, end - 2, [&](const Axis& axis) { return axis.from == bytes; });
    std::rotate(inner, inner + 1, end - 1);
  }
  copy_axes(static_cast<const char*>(from.raw()), static_cast<char*>(to.raw()),
            {std::min(first, end - 2), end}, bytes);
}

}  // namespace sampan
