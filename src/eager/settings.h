#pragma once

#include "core/thread_pool.h"
#include "graph/graph.h"

namespace sampan::eager {

class Offload;

/// All that eager mode remembers between calls. Each thread has its own.
class Settings {
 public:
  /// Below this many elements, letting go of a host's lock or waking threads would cost more than the work.
  static constexpr int64_t long_work = 1 << 15;

  static Settings& current();

  Context& context();
  /// 0 takes the cores that the process may use.
  void set_threads(int threads);
  void set_seed(uint64_t seed) { random_state_ = seed; }
  /// Runs work on so many elements: inside `around_long_work`, if it is long.
  void work_on(int64_t elements, FunctionRef<void()> work) const {
    if (elements < long_work || !around_long_work) return work();
    around_long_work(work);
  }
  /// A seed for one random op, never 0.
  uint64_t next_seed();

  /// Whether ops are put on the tape.
  bool records = true;
  /// If set, ops are added to this graph instead of being computed.
  std::shared_ptr<Graph> trace;
  /// If set, layers go to its device.
  std::shared_ptr<Offload> offload;
  /// If set, long kernels run inside this call, so that a host language can let go of its lock.
  void (*around_long_work)(FunctionRef<void()> work) = nullptr;

 private:
  Settings();

  uint64_t random_state_;
  std::unique_ptr<ThreadPool> pool_;
  std::unique_ptr<Context> context_;
};

}  // namespace sampan::eager
