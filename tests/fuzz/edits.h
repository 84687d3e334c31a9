#pragma once

#include "harness.h"

namespace sampan::fuzz {

/// `network` as far as one of its nodes, whose op, attributes or inputs are changed as a hostile `.sampan`
/// file could change them. That node's outputs are the result's. Throws if the op refuses them.
Network edited(const Network& network, Choices& choices);

}  // namespace sampan::fuzz
