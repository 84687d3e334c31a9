#pragma once

#include <chrono>

#include "runtime/engine.h"

namespace sampan {

/// The memory that one run works in. It is kept for later runs, and only grows.
class Workspace final : public Context {
 public:
  using Clock = std::chrono::steady_clock;
  using Context::Context;

  /// Starts a run. Both arguments must outlive it.
  void begin(ThreadPool* pool, const RunOptions& options, const Observer& observer);

  /// The arena for a block at this depth of nesting. Its former contents are lost if it has to grow.
  std::byte* arena(size_t depth, int64_t bytes);

  const Observer& observer() const { return *observer_; }
  double seconds() const { return std::chrono::duration<double>(Clock::now() - began_).count(); }
  void check_interrupt() override;

 private:
  struct Arena {
    std::shared_ptr<std::byte> memory;
    int64_t bytes = 0;
  };

  std::vector<Arena> arenas_;
  const RunOptions* options_ = nullptr;
  const Observer* observer_ = nullptr;
  Clock::time_point began_, asked_;
};

}  // namespace sampan
