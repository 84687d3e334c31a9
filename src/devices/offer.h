// Asking devices which ops they take.
#pragma once

#include "devices/device.h"
#include "devices/pins.h"
#include "passes/passes.h"

namespace sampan::devices {

/// Why the device does not take the node as it is.
Device::Objection ask(Device& device, Graph& graph, const Node& node);

/// Puts each op in the form that the first device to want it takes: whole, with its quantized weights as
/// floats, or written in other ops. Null if none had to change.
passes::GraphPointer adapt(const Graph& graph, const Devices& devices, const Pins& pins, Context& context);

}  // namespace sampan::devices
