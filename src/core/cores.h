#pragma once

#include <string>

namespace sampan {

/// The cores that the cgroups of this process allow, rounded up; 0 if they set no quota. `root` stands before
/// the paths under /proc and /sys.
int cgroup_cores(const std::string& root);

}  // namespace sampan
