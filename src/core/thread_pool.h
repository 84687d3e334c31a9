#pragma once

#include <cstdint>
#include <memory>

#include "core/function_ref.h"

namespace sampan {

/// Workers that spin briefly between jobs and then sleep. They start on first use, and again after a fork.
class ThreadPool {
 public:
  static constexpr int max_threads = 256;

  /// `threads` counts the caller.
  explicit ThreadPool(int threads);
  ~ThreadPool();

  int threads() const { return threads_; }

  /// Calls `work(task, thread)` for each task below `tasks`, with `thread` below `threads()`. Neighbouring
  /// tasks tend to go to one thread. If the workers are busy, the caller does it all. The first exception is
  /// thrown here once the other tasks have ended.
  void run(int64_t tasks, FunctionRef<void(int64_t task, int thread)> work);

 private:
  class Crew;
  struct Gate;

  int threads_;
  std::unique_ptr<Gate> gate_;
};

}  // namespace sampan
