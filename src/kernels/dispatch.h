#pragma once

#include <string_view>

namespace sampan::kernels {

struct Kernels;

/// The best kernels that this build has and this CPU runs, no newer than the instruction set `ceiling`.
const Kernels& best(std::string_view ceiling = {});
/// The oldest that this build has and this CPU runs. What they compute is thus the same on all CPUs of one
/// kind.
const Kernels& baseline();

}  // namespace sampan::kernels
