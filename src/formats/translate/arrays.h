// Tensor arrays as the inputs of ops that mostly take tensors.
#pragma once

#include "formats/translate.h"

namespace sampan::formats {

/// Whether the argument is a tensor array. Never true of a PIR vector of tensors.
bool is_array(const Site& op, std::string_view name);
/// The items of the array `x`, joined along `axis`.
Value concat_array(const Site& op, int64_t axis);
/// Sets the output to the items of the array `x` from `starts` to `ends`, or to the item at `starts` alone.
void slice_array(Site& op, bool one_item);

}  // namespace sampan::formats
