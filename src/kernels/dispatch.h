#pragma once

#include <string_view>

namespace sampan::kernels {

struct Kernels;

/// The best kernels that this build has and this CPU runs.
const Kernels& best();
/// The same, but no newer than the instruction set named `ceiling`. Throws if there is no such name or set.
const Kernels& best(std::string_view ceiling);

}  // namespace sampan::kernels
