#include "runtime/workspace.h"

#include "core/memory.h"

namespace sampan {

void Workspace::begin(ThreadPool* pool, const RunOptions& options, const Observer& observer) {
  use_pool(pool);
  options_ = &options;
  observer_ = &observer;
  began_ = asked_ = Clock::now();
}

std::byte* Workspace::arena(size_t depth, int64_t bytes) {
  if (depth >= arenas_.size()) arenas_.resize(depth + 1);
  Arena& arena = arenas_[depth];
  if (bytes > arena.bytes) {
    arena = {};
    arena = {memory().allocate(bytes), bytes};
  }
  return arena.memory.get();
}

void Workspace::check_interrupt() {
  if (!options_->should_stop) return;
  // The question can be costly: Python has to take its lock to answer.
  const Clock::time_point now = Clock::now();
  if (now - asked_ < std::chrono::milliseconds(20)) return;
  if (options_->should_stop()) throw Interrupted("the run was interrupted");
  asked_ = Clock::now();
}

}  // namespace sampan
