// Arithmetic is compiled for four wide dtypes only. The others are converted to one of them and back.
#pragma once

#include "ops/call.h"

namespace sampan {

/// float32 for the 16-bit floats, int32 for booleans and the short integers, else `dtype`.
constexpr DType wide_dtype(DType dtype) {
  if (size_of(dtype) >= 4) return dtype;
  return is_float(dtype) ? DType::f32 : DType::i32;
}

/// Calls `f` with a zero of the C++ type of `wide_dtype(dtype)`, which must be a float.
template <class F>
void visit_float(DType dtype, F&& f) {
  return dtype == DType::f64 ? f(double{}) : f(float{});
}

/// The same for booleans and integers.
template <class F>
void visit_integer(DType dtype, F&& f) {
  return dtype == DType::i64 ? f(int64_t{}) : f(int32_t{});
}

/// The same for any dtype.
template <class F>
void visit_wide(DType dtype, F&& f) {
  return is_float(dtype) ? visit_float(dtype, f) : visit_integer(dtype, f);
}

/// Converts between two dense tensors with as many elements. Does nothing if they are the same tensor.
void convert_elements(const Context& context, const Tensor& from, const Tensor& to);
/// `scalar_tensor`, for the 16-bit floats too.
Tensor any_scalar(DType dtype, double value);

/// `tensor` if it has the dtype, else a converted temporary.
Tensor converted(const Context& context, const Tensor& tensor, DType dtype);

inline Tensor widened(const Context& context, const Tensor& tensor) {
  return converted(context, tensor, wide_dtype(tensor.dtype()));
}

/// Where to compute `output` in `dtype`: the output itself, or a temporary for `convert_elements`.
inline Tensor workpiece(const Context& context, const Tensor& output, DType dtype) {
  return output.dtype() == dtype ? output : context.temporary(dtype, output.shape());
}

/// The type in which sums and products of `T`s wrap instead of overflowing.
template <class T>
using Wrapping =
    typename std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>, std::type_identity<T>>::type;

}  // namespace sampan
