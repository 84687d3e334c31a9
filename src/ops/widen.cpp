#include "ops/widen.h"

#include <bit>
#include <cmath>

namespace sampan {
namespace {

// 112 is the difference between the exponent biases of float32 and float16, and 13 that between their
// fractions' bits.
float from_half(uint16_t bits) {
  const uint32_t sign = (bits & 0x8000u) << 16, rest = bits & 0x7fffu;
  if (rest >= 0x7c00u) return std::bit_cast<float>(sign | 0x7f800000u | rest << 13);
  if (rest >= 0x400u) return std::bit_cast<float>(sign | ((rest << 13) + (112u << 23)));
  return std::bit_cast<float>(sign | std::bit_cast<uint32_t>(static_cast<float>(rest) * 0x1p-24f));
}

// Drops the low `bits` bits, rounding halves to even.
uint32_t rounded_shift(uint32_t value, int bits) {
  return (value + (1u << (bits - 1)) - 1 + (value >> bits & 1)) >> bits;
}

uint16_t to_half(float value) {
  const uint32_t sign = std::signbit(value) ? 0x8000u : 0;
  const float size = std::abs(value);
  if (std::isnan(value)) return sign | 0x7e00u;
  if (size >= 65520.f) return sign | 0x7c00u;
  if (size < 0x1p-14f) return sign | static_cast<uint32_t>(std::nearbyint(size * 0x1p24f));
  return sign | rounded_shift(std::bit_cast<uint32_t>(size) - (112u << 23), 13);
}

float from_brain(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); }

uint16_t to_brain(float value) {
  return std::isnan(value) ? 0x7fffu : rounded_shift(std::bit_cast<uint32_t>(value), 16);
}

template <class From, class To, auto f>
void convert_range(const void* from, void* to, int64_t begin, int64_t end) {
  for (int64_t i = begin; i < end; ++i) static_cast<To*>(to)[i] = f(static_cast<const From*>(from)[i]);
}

// Booleans are read as bytes, because a file or a caller may hold any value in one.
template <class To>
To from_boolean(uint8_t byte) {
  return static_cast<To>(byte != 0);
}

// A float goes to a short integer by way of int32, and so wraps, as it does in NumPy.
template <class To, class From>
To from_number(From value) {
  if constexpr (std::is_floating_point_v<From> && sizeof(To) < 4 && !std::is_same_v<To, bool>) {
    return static_cast<To>(convert<int32_t>(value));
  } else {
    return convert<To>(value);
  }
}

using Converter = void (*)(const void*, void*, int64_t, int64_t);

bool is_short_float(DType dtype) { return dtype == DType::f16 || dtype == DType::bf16; }

// If one dtype is a 16-bit float, the other is float32.
Converter converter(DType from, DType to) {
  if (from == DType::f16) return convert_range<uint16_t, float, from_half>;
  if (from == DType::bf16) return convert_range<uint16_t, float, from_brain>;
  if (to == DType::f16) return convert_range<float, uint16_t, to_half>;
  if (to == DType::bf16) return convert_range<float, uint16_t, to_brain>;
  return visit_dtype(to, [&]<class To>(To) {
    return visit_dtype(from, []<class From>(From) -> Converter {
      if constexpr (std::is_same_v<From, bool>) {
        return convert_range<uint8_t, To, from_boolean<To>>;
      } else {
        return convert_range<From, To, from_number<To, From>>;
      }
    });
  });
}

}  // namespace

void convert_elements(const Context& context, const Tensor& from, const Tensor& to) {
  if (from.dtype() == to.dtype()) {
    if (from.raw() != to.raw()) copy_elements(from.reshaped(to.shape()), to);
    return;
  }
  const bool has_short_float = is_short_float(from.dtype()) || is_short_float(to.dtype());
  if (has_short_float && from.dtype() != DType::f32 && to.dtype() != DType::f32) {
    return convert_elements(context, converted(context, from, DType::f32), to);
  }
  const Converter convert_part = converter(from.dtype(), to.dtype());
  context.parallel_ranges(
      to.count(), 2, [&](int64_t begin, int64_t end) { convert_part(from.raw(), to.raw(), begin, end); });
}

Tensor any_scalar(DType dtype, double value) {
  if (!is_short_float(dtype)) return scalar_tensor(dtype, value);
  const auto single = static_cast<float>(value);
  const uint16_t bits = dtype == DType::f16 ? to_half(single) : to_brain(single);
  return Tensor::borrow(dtype, {}, &bits).clone();
}

Tensor converted(const Context& context, const Tensor& tensor, DType dtype) {
  Tensor result = workpiece(context, tensor, dtype);
  convert_elements(context, tensor, result);
  return result;
}

}  // namespace sampan
