// For the ops that Paddle Lite fuses an activation into.
#pragma once

#include "formats/translate.h"

namespace sampan::formats {

/// `x` after the activation that Lite has fused into an op, if it has. `attribute` holds the activation's
/// name.
Value fused_activation(const Site& op, std::string_view attribute, Value x);

}  // namespace sampan::formats
