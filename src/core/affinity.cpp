#include "core/affinity.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>

#ifdef __linux__
#include <sched.h>
#endif

#include "core/error.h"
#include "core/numbers.h"

namespace sampan {
namespace {

/// For each core whose folder has that file, the number in it.
std::map<int, int64_t> read_speeds(const std::string& root, const char* file) {
  std::map<int, int64_t> speeds;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(root + "/sys/devices/system/cpu", error), end;
       !error && entry != end; entry.increment(error)) {
    const std::string name = entry->path().filename().string();
    const std::optional<int> core =
        name.starts_with("cpu") ? parse_number<int>(name.substr(3)) : std::nullopt;
    int64_t speed = 0;
    if (core && std::ifstream(entry->path() / file) >> speed && speed > 0) speeds[*core] = speed;
  }
  return speeds;
}

/// Empty if the cores are alike.
std::vector<int> little_cores(const std::string& root) {
  // The scheduler's own measure counts work per cycle too. Older kernels, and x86's, give only the clock.
  for (const char* file : {"cpu_capacity", "cpufreq/cpuinfo_max_freq"}) {
    const std::map<int, int64_t> speeds = read_speeds(root, file);
    int64_t slowest = INT64_MAX;
    for (const auto& [core, speed] : speeds) slowest = std::min(slowest, speed);
    std::vector<int> little;
    // Cores of one design differ by a few percent when the maker has picked out the best of them.
    for (const auto& [core, speed] : speeds) {
      if (speed - slowest <= slowest / 12) little.push_back(core);
    }
    if (little.size() < speeds.size()) return little;
  }
  return {};
}

#ifdef __linux__

std::vector<int> affinity() {
  cpu_set_t set;
  std::vector<int> cores;
  if (sched_getaffinity(0, sizeof set, &set) != 0) return cores;
  for (int core = 0, count = CPU_COUNT(&set); std::ssize(cores) < count; ++core) {
    if (CPU_ISSET(core, &set)) cores.push_back(core);
  }
  return cores;
}

// This fails if the system has since taken all of the cores away, as Android does from an app in the
// background. The thread then stays where it may be.
void set_affinity(const std::vector<int>& cores) {
  cpu_set_t set;
  CPU_ZERO(&set);
  for (const int core : cores) CPU_SET(core, &set);
  sched_setaffinity(0, sizeof set, &set);
}

#else

std::vector<int> affinity() { fail<UnsupportedError>("cores can be chosen only on Linux and Android"); }
void set_affinity(const std::vector<int>& /*cores*/) {}

#endif

}  // namespace

std::vector<int> cores_of_kind(std::string_view kind, const std::vector<int>& allowed,
                               const std::string& root) {
  const std::vector<int> little = little_cores(root);
  if (little.empty()) return allowed;
  std::vector<int> cores = allowed;
  std::erase_if(cores,
                [&](int core) { return std::ranges::binary_search(little, core) != (kind == "little"); });
  require(!cores.empty(), "this process may use none of the {} cores", kind);
  return cores;
}

std::vector<int> chosen_cores(std::string_view kind) {
  if (kind == "all") return {};
  require(kind == "big" || kind == "little", "cores must be \"all\", \"big\" or \"little\", not \"{}\"",
          kind);
  return cores_of_kind(kind, affinity(), "");
}

OnCores::OnCores(const std::vector<int>& cores) {
  if (cores.empty()) return;
  former_ = affinity();
  set_affinity(cores);
}

OnCores::~OnCores() {
  if (!former_.empty()) set_affinity(former_);
}

}  // namespace sampan
