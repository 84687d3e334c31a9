// On the device an element is a float or a long. The narrower dtypes are converted by the host.
#pragma once

#include <cstddef>

#include "common/graph.h"

namespace sampan::backend::opencl {

constexpr bool is_long(sampan_dev_dtype dtype) { return dtype == SAMPAN_DEV_I32 || dtype == SAMPAN_DEV_I64; }
constexpr bool is_byte(sampan_dev_dtype dtype) { return size_of(dtype) == 1; }
constexpr bool is_narrow(sampan_dev_dtype dtype) { return is_byte(dtype) || dtype == SAMPAN_DEV_I32; }
constexpr size_t wide_size(sampan_dev_dtype dtype) { return is_long(dtype) ? 8 : 4; }
constexpr int bits_of(sampan_dev_dtype dtype) { return 8 * static_cast<int>(size_of(dtype)); }

/// Calls `f` with a value of a narrow dtype, and one of the type that holds it on the device.
template <class F>
void visit_narrow(sampan_dev_dtype dtype, const F& f) {
  if (dtype == SAMPAN_DEV_I32) return f(int32_t{}, int64_t{});
  if (dtype == SAMPAN_DEV_I8) return f(int8_t{}, float{});
  f(uint8_t{}, float{});
}

inline std::vector<std::byte> widened(sampan_dev_dtype dtype, const void* elements, size_t count) {
  std::vector<std::byte> wide(count * wide_size(dtype));
  visit_narrow(dtype, [&]<class Narrow, class Wide>(Narrow, Wide) {
    std::copy_n(static_cast<const Narrow*>(elements), count, reinterpret_cast<Wide*>(wide.data()));
  });
  return wide;
}

inline void narrow(sampan_dev_dtype dtype, const std::vector<std::byte>& wide, void* elements) {
  visit_narrow(dtype, [&]<class Narrow, class Wide>(Narrow, Wide) {
    std::copy_n(reinterpret_cast<const Wide*>(wide.data()), wide.size() / sizeof(Wide),
                static_cast<Narrow*>(elements));
  });
}

}  // namespace sampan::backend::opencl
