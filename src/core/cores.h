// How many threads are worth starting.
#pragma once

#include <string>

namespace sampan {

/// The cores that this process may use, by its affinity and its cgroup's quota.
int available_cores();

/// The cores that the cgroups of this process allow, rounded up; 0 if they set no quota. `root` stands before
/// the paths under /proc and /sys.
int cgroup_cores(const std::string& root);

}  // namespace sampan
