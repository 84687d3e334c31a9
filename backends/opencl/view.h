// Strided views, by which reshapes, transposes, slices and broadcasts compose into at most one copy.
#pragma once

#include <optional>

#include "common/graph.h"

namespace sampan::backend::opencl {

/// A float tensor is rows of channels, in slices of four; see kernels/common.cl.
inline int64_t channels_of(const Ints& sizes) { return sizes.empty() ? 1 : sizes.back(); }
inline int64_t rows_of(const Ints& sizes) { return count_of(sizes) / channels_of(sizes); }
constexpr int64_t slices_of(int64_t channels) { return (channels + 3) / 4; }
inline int64_t texels_of(const Ints& sizes) { return rows_of(sizes) * slices_of(channels_of(sizes)); }
/// All but the last `count`, or none.
inline Ints leading(const Ints& sizes, size_t count) {
  return {sizes.begin(), sizes.end() - std::min(count, sizes.size())};
}

/// It counts elements in row-major order, whatever padding the storage has.
struct View {
  Ints sizes, strides;
  int64_t first = 0;

  static View dense(const Ints& sizes);
  bool is_dense() const;

  /// The same elements under as few axes as can be; none has size 1.
  View merged() const;
  /// Nothing if no strides can show it.
  std::optional<View> reshaped(const Ints& to) const;
  View transposed(const Ints& order) const;
  View expanded(const Ints& to) const;
  View sliced(const Ints& starts, const Ints& steps, const Ints& to) const;
};

}  // namespace sampan::backend::opencl
