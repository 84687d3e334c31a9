#include "opencl/tuner.h"

#include <bit>
#include <sstream>
#include <utility>

namespace sampan::backend::opencl {
namespace {

// Its lines are a key and two sizes.
constexpr const char* cache_key = "work-groups";
constexpr cl_ulong never = CL_ULONG_MAX;

/// In nanoseconds, by the device's clock; `never` if the driver refuses the group.
cl_ulong time_of(const Context& context, const Kernel& kernel, const Range& grid, const Range& group) {
  const Driver& cl = context.cl();
  cl_event event = nullptr;
  if (enqueue(context, kernel, grid, group, &event) != CL_SUCCESS) return never;
  const Handle<cl_event> owner{event, {cl.ReleaseEvent}};
  check(cl.WaitForEvents(1, &event), "run a kernel");
  const auto clock = [&](cl_profiling_info moment) {
    cl_ulong time = 0;
    check(cl.GetEventProfilingInfo(event, moment, sizeof time, &time, nullptr), "time a kernel");
    return time;
  };
  return clock(CL_PROFILING_COMMAND_END) - clock(CL_PROFILING_COMMAND_START);
}

}  // namespace

cl_int enqueue(const Context& context, const Kernel& kernel, Range grid, const Range& group,
               cl_event* event) {
  for (const int axis : {0, 1}) grid[axis] = ceil_div(grid[axis], group[axis]) * group[axis];
  return context.cl().EnqueueNDRangeKernel(context.queue(), kernel.handle.get(), 2, nullptr, grid.data(),
                                           group.data(), 0, nullptr, event);
}

void Tuner::load() {
  std::istringstream lines(cache_.load(cache_key).value_or(""));
  lines.imbue(std::locale::classic());
  std::string key;
  for (Range group{}; lines >> key >> group[0] >> group[1];) best_.emplace(key, group);
}

void Tuner::save() {
  if (!has_news_) return;
  has_news_ = false;
  // Another model may have added to the entry meanwhile.
  load();
  std::ostringstream lines;
  lines.imbue(std::locale::classic());
  for (const auto& [key, group] : best_) lines << key << ' ' << group[0] << ' ' << group[1] << '\n';
  cache_.store(cache_key, lines.str());
}

bool Tuner::fits(const Kernel& kernel, const Range& group) const {
  const Range& limits = context_.group_limits();
  return group[0] >= 1 && group[0] <= limits[0] && group[1] >= 1 && group[1] <= limits[1] &&
         group[0] * group[1] <= kernel.group_limit;
}

Range Tuner::fastest(const Kernel& kernel, const Work& work, Range usual) const {
  std::vector<Range> candidates{usual};
  for (const size_t items : {16, 32, 64, 128, 256}) {
    for (const size_t width : {size_t{1}, size_t{4}, size_t{16}, items}) {
      const Range group{width, items / width};
      const bool is_filled = group[0] < 2 * work.grid[0] && group[1] < 2 * work.grid[1];
      if (is_filled && fits(kernel, group) && std::ranges::count(candidates, group) == 0)
        candidates.push_back(group);
    }
  }
  if (candidates.size() == 1) return usual;
  // The better of two rounds counts, since the first warms the caches and the clock.
  cl_ulong shortest = never;
  for (int round = 0; round < 2; ++round) {
    for (const Range& group : candidates) {
      const cl_ulong time = time_of(context_, kernel, work.grid, group);
      if (time < shortest) shortest = time, usual = group;
    }
  }
  return usual;
}

Range Tuner::group_for(const Kernel& kernel, const Work& work) {
  const size_t items = context_.usual_group();
  if (work.layout == Work::teams) return {items, 1};
  const size_t width = work.layout == Work::tiles ? std::min<size_t>(items, 4) : items;
  Range usual{width, items / width};
  while (!fits(kernel, usual) && usual != Range{1, 1}) usual[usual[1] > 1 ? 1 : 0] /= 2;

  // The cache is not ready while the device opens.
  if (!std::exchange(has_loaded_, true)) load();
  std::string key = kernel.key;
  for (const size_t size : {work.grid[0], work.grid[1], work.depth})
    key += "/" + std::to_string(std::bit_ceil(size));
  if (const auto found = best_.find(key); found != best_.end() && fits(kernel, found->second))
    return found->second;
  if (!context_.tunes()) return usual;
  const Range group = fastest(kernel, work, usual);
  has_news_ = true;
  return best_[key] = group;
}

}  // namespace sampan::backend::opencl
