#pragma once

#include "eager/function.h"

namespace sampan::eager {

/// An Operand in a dtype. A number is not rounded to float32 on the way.
inline Value operand_as(const Argument& operand, DType dtype) {
  const bool is_rounded = operand.is_number && operand.value.dtype() == DType::f32;
  return cast(is_rounded ? operand.value.builder->scalar(DType::f64, operand.number) : operand.value, dtype);
}

}  // namespace sampan::eager
