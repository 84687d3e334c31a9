#pragma once

#include <mutex>
#include <vector>

namespace sampan::backend {

/// Things that one run needs to itself, kept for later runs. There come to be as many as ever ran at once.
template <class T>
class Spares {
 public:
  /// Calls `work` with a spare one, or with what `make` gives. If `work` throws, that one is dropped.
  template <class Make, class Work>
  void use(const Make& make, const Work& work) {
    std::unique_lock lock(mutex_);
    const bool has_spare = !spares_.empty();
    T item = has_spare ? std::move(spares_.back()) : make();
    if (has_spare) spares_.pop_back();
    lock.unlock();
    work(item);
    lock.lock();
    spares_.push_back(std::move(item));
  }

 private:
  std::mutex mutex_;
  std::vector<T> spares_;
};

}  // namespace sampan::backend
