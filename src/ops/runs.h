// Walking several tensors in step, for kernels that compute element by element.
#pragma once

#include <array>

#include "ops/call.h"

namespace sampan {

/// `count` elements of each operand: those at `start[i] + k * step[i]`.
struct Run {
  static constexpr int max_operands = 4;
  int64_t count = 0;
  std::array<int64_t, max_operands> start{}, step{};
};

/// Covers the first operand with runs that are as long as the strides allow, in any order and on any thread.
/// The other operands are broadcast to its shape.
void for_each_run(const Context& context, std::initializer_list<const Tensor*> operands,
                  FunctionRef<void(const Run&)> work);

/// A row-major tensor seen as [outer, size, inner] around some neighbouring axes.
struct Around {
  int64_t outer, size, inner;

  Around(const Shape& shape, int axis) : Around(shape, axis, axis + 1) {}
  Around(const Shape& shape, int first, int last)
      : outer(shape.count(0, first)),
        size(shape.count(first, last)),
        inner(shape.count(last, shape.rank())) {}
};

inline std::byte* bytes_of(const Tensor& tensor) { return static_cast<std::byte*>(tensor.raw()); }

/// memcpy, without the call when it moves one element.
inline void copy_bytes(std::byte* to, const std::byte* from, int64_t bytes) {
  if (bytes == 4) {
    __builtin_memcpy(to, from, 4);
  } else if (bytes == 8) {
    __builtin_memcpy(to, from, 8);
  } else if (bytes > 0) {
    __builtin_memcpy(to, from, bytes);
  }
}

/// Calls `f` with an unsigned zero as wide as the dtype's elements, for kernels that only move them.
template <class F>
void visit_width(DType dtype, F&& f) {
  switch (size_of(dtype)) {
    case 1: return f(uint8_t{});
    case 2: return f(uint16_t{});
    case 4: return f(uint32_t{});
    default: return f(uint64_t{});
  }
}

/// Sets every element.
void fill(const Tensor& tensor, double value);

}  // namespace sampan
