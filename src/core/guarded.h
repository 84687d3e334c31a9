#pragma once

#include <atomic>
#include <memory>

namespace sampan {

/// A lock that a fork cannot leave shut: it knows which process holds it.
class ProcessLock {
 public:
  /// Waits for this process's other threads. Returns false if the lock came, held, through a fork.
  bool take();
  void release() { holder_.store(0, std::memory_order_release); }

 private:
  std::atomic<int> holder_ = 0;
};

/// A cache that threads share. A thread that was using it during a fork is gone in the child, and may have
/// left it half changed; so the child abandons that value and starts again from an empty one.
template <class T>
class Guarded {
 public:
  struct Release {
    ProcessLock* lock;
    void operator()(T* /*value*/) const { lock->release(); }
  };

  ~Guarded() { lock(); }

  /// The value, which is this thread's alone for as long as the result lives.
  std::unique_ptr<T, Release> lock() const {
    if (!lock_.take()) std::construct_at(&value_);
    return {&value_, Release{&lock_}};
  }

 private:
  mutable ProcessLock lock_;
  mutable T value_{};
};

}  // namespace sampan
