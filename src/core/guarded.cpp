#include "core/guarded.h"

#include <unistd.h>

#include <chrono>
#include <thread>

namespace sampan {

bool ProcessLock::take() {
  const int self = getpid();
  for (int64_t attempt = 0;; ++attempt) {
    const int holder = holder_.exchange(self, std::memory_order_acquire);
    if (holder != self) return holder == 0;
    // Most holders need well under a microsecond. One that packs weights needs milliseconds.
    if (attempt < 100) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::chrono::microseconds(50));
    }
  }
}

}  // namespace sampan
