#include "core/cores.h"

#include <algorithm>
#include <fstream>
#include <thread>

#ifdef __linux__
#include <sched.h>
#endif

#include "core/elements.h"
#include "core/thread_pool.h"

namespace sampan {
namespace {

/// Version 2 keeps the quota and the period in one file, version 1 in two. No quota reads "max" or -1.
int64_t cores_in(const std::string& folder) {
  int64_t quota = 0, period = 0;
  if (!(std::ifstream(folder + "/cpu.max") >> quota >> period)) {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? ceil_div(quota, period) : 0;
}

}  // namespace

int cgroup_cores(const std::string& root) {
  int64_t least = 0;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {  // id:controllers:path
    const size_t first = line.find(':'), second = line.find(':', first + 1);
    if (second == std::string::npos) continue;
    const std::string controllers = "," + line.substr(first + 1, second - first - 1) + ",";
    const bool unified = controllers == ",,";
    if (!unified && controllers.find(",cpu,") == std::string::npos) continue;
    const std::string mount = root + (unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu");
    // A parent's quota binds its children, and inside a container only the top of the path exists.
    for (std::string path = line.substr(second + 1);; path.resize(path.rfind('/'))) {
      const int64_t cores = cores_in(mount + path);
      if (cores > 0 && (least == 0 || cores < least)) least = cores;
      if (path.find('/') == std::string::npos) break;
    }
  }
  return static_cast<int>(std::min<int64_t>(least, ThreadPool::max_threads));
}

int available_cores() {
  int cores = static_cast<int>(std::thread::hardware_concurrency());
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) cores = CPU_COUNT(&allowed);
  if (const int quota = cgroup_cores(""); quota > 0) cores = std::min(cores, quota);
#endif
  return std::clamp(cores, 1, ThreadPool::max_threads);
}

}  // namespace sampan
