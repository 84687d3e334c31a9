// Making and reading tensors whose dtype is only known at run time.
#pragma once

#include <limits>

#include "core/error.h"

namespace sampan {

constexpr bool is_float(DType dtype) { return dtype >= DType::f16; }
constexpr bool is_integer(DType dtype) { return dtype != DType::boolean && !is_float(dtype); }

constexpr int64_t ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }
constexpr int64_t round_up(int64_t a, int64_t b) { return ceil_div(a, b) * b; }

/// Calls `f` with a zero of the dtype's C++ type. The 16-bit floats have none: they are storage only.
template <class F>
decltype(auto) visit_dtype(DType dtype, F&& f) {
  switch (dtype) {
    case DType::boolean: return f(bool{});
    case DType::i8: return f(int8_t{});
    case DType::u8: return f(uint8_t{});
    case DType::i16: return f(int16_t{});
    case DType::i32: return f(int32_t{});
    case DType::i64: return f(int64_t{});
    case DType::f32: return f(float{});
    case DType::f64: return f(double{});
    default: fail<UnsupportedError>("there is no arithmetic on {}", dtype);
  }
}

/// A conversion with no undefined cases: floats saturate on the way to an integer, and NaN gives 0.
template <class To, class From>
constexpr To convert(From value) {
  if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> && !std::is_same_v<To, bool>) {
    if (__builtin_isnan(value)) return 0;
    if (value >= static_cast<From>(std::numeric_limits<To>::max())) return std::numeric_limits<To>::max();
    if (value <= static_cast<From>(std::numeric_limits<To>::min())) return std::numeric_limits<To>::min();
  }
  return static_cast<To>(value);
}

/// A 0-d tensor.
Tensor scalar_tensor(DType dtype, double value);
/// A 1-d tensor of int64.
Tensor ints_tensor(const Ints& values);
/// A 1-d tensor of float32.
Tensor floats_tensor(const std::vector<float>& values);

/// All elements in row-major order, converted.
Ints to_ints(const Tensor& tensor);
std::vector<double> to_doubles(const Tensor& tensor);
std::vector<float> to_floats(const Tensor& tensor);

Shape row_major_strides(const Shape& shape);
/// Whether the elements are row-major with no gaps, wherever they start.
bool is_row_major(const Tensor& tensor);

/// Copies between two tensors of one shape and dtype, with any strides and alignment, that do not overlap.
void copy_elements(const Tensor& from, const Tensor& to);

}  // namespace sampan
