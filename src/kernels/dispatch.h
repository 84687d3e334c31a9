#pragma once

#include <string_view>

namespace sampan::kernels {

struct Kernels;

/// The best kernels that this build has and this CPU runs.
const Kernels& best();
/// The same, but no newer than the instruction set named `ceiling`, unless that is empty.
const Kernels& best(std::string_view ceiling);
/// The oldest that this build has and this CPU runs. What they compute is thus the same on all CPUs of one
/// kind.
const Kernels& baseline();

/// Whether this CPU adds vectors at full speed while it multiplies, so that crossed products pay.
bool has_separate_adders();

}  // namespace sampan::kernels
