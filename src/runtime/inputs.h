// Checking a caller's inputs against what the model declares.
#pragma once

#include <sampan/model.h>

#include "graph/network.h"

namespace sampan {

/// The graph's arguments, dense and in order.
std::vector<Tensor> bind_inputs(const std::vector<Port>& ports, const std::vector<Input>& inputs,
                                const Context& context);

/// To add to an error: a remark on the first input whose sizes are not the declared ones, if there is one.
std::string undeclared_sizes(const std::vector<Port>& ports, const std::vector<Input>& inputs);

}  // namespace sampan
