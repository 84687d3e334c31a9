#pragma once

#include "devices/pins.h"
#include "passes/passes.h"

namespace sampan::devices {

/// Moves the constant scales after a layer into its filter, and gathers the shifts into one bias, so that no
/// device has to. With `adopt`, every constant is copied to dense memory of the model's own.
passes::GraphPointer fold_scales(const Graph& graph, const Pins& pins, Memory& memory, bool adopt);

}  // namespace sampan::devices
