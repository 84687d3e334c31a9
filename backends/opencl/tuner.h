// Chooses the sizes of work-groups, by timing a few if the user or the device asks for that.
#pragma once

#include "opencl/kernels.h"

namespace sampan::backend::opencl {

/// How much a kernel is to do.
struct Work {
  enum Layout : uint8_t {
    line,   // one axis
    tiles,  // channels by rows; neighbours along either share what they read
    teams,  // one axis, in groups of the usual size and no other
  };
  Layout layout = line;
  Range grid{};
  /// The length of a work-item's loop.
  size_t depth = 1;
};

/// Queues a kernel whose arguments are set, with its grid rounded up to whole groups.
cl_int enqueue(const Context& context, const Kernel& kernel, Range grid, const Range& group,
               cl_event* event = nullptr);

class Tuner {
 public:
  Tuner(const Context& context, const Cache& cache) : context_(context), cache_(cache) {}

  /// The kernel's arguments must be set, and it must do no harm to run it several times. Work whose sizes
  /// round up to the same powers of two is timed once, so that new input shapes soon stop costing time.
  Range group_for(const Kernel& kernel, const Work& work);
  /// Puts new findings in the cache.
  void save();

 private:
  void load();
  bool fits(const Kernel& kernel, const Range& group) const;
  Range fastest(const Kernel& kernel, const Work& work, Range usual) const;

  const Context& context_;
  Cache cache_;
  std::map<std::string, Range> best_;
  bool has_loaded_ = false, has_news_ = false;
};

}  // namespace sampan::backend::opencl
