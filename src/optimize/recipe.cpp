#include "optimize/recipe.h"

#include "core/error.h"
#include "core/utf8.h"

namespace sampan::optimize {

std::optional<DType> Recipe::weights_dtype() const {
  if (weights.empty()) return std::nullopt;
  if (weights == "int8") return DType::i8;
  if (weights == "int16") return DType::i16;
  require(weights == "fp16", "weights can be stored as int8, int16 or fp16, not as \"{}\"", escaped(weights));
  return DType::f16;
}

}  // namespace sampan::optimize
