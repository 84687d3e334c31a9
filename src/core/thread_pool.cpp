#include "core/thread_pool.h"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

namespace sampan {
namespace {

using Work = FunctionRef<void(int64_t, int)>;

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__) || defined(__arm__)
  asm volatile("yield");
#endif
}

/// Spins for up to a millisecond, which bridges the gaps between a run's ops, and between runs in a loop.
template <class Done>
bool spin_until(const Done& done) {
  std::chrono::steady_clock::time_point deadline;
  for (int round = 0;; ++round) {
    for (int i = 0; i < 256; ++i) {
      if (done()) return true;
      relax();
    }
    const auto now = std::chrono::steady_clock::now();
    if (round == 0) deadline = now + std::chrono::milliseconds(1);
    if (now > deadline) return false;
    // If there are more threads than cores, the one that is awaited may need this core.
    if (round >= 4) std::this_thread::yield();
  }
}

}  // namespace

/// The workers of one process. Each thread has a share of a job's tasks, and takes from the others' shares
/// when its own is done, so a job never waits for a worker that has not woken up.
class ThreadPool::Crew {
 public:
  explicit Crew(int threads) : shares_(threads) {
    try {
      for (int thread = 1; thread < threads; ++thread)
        workers_.emplace_back([this, thread] { serve(thread); });
    } catch (const std::system_error&) {
      // The threads that did start take the others' shares.
    }
  }

  ~Crew() {
    stop_ = true;
    announce();
    for (std::thread& worker : workers_) worker.join();
  }

  void run(int64_t tasks, Work work) {
    work_ = &work;
    remaining_.store(tasks, std::memory_order_relaxed);
    const auto threads = std::ssize(shares_);
    for (int64_t i = 0; i < threads; ++i) {
      const auto bound = [&](int64_t share) {
        return static_cast<uint64_t>((tasks * share + threads - 1) / threads);
      };
      shares_[i].range.store(bound(i) << 32 | bound(i + 1), std::memory_order_release);
    }
    announce();
    drain(0);
    while (!spin_until([&] { return remaining_.load(std::memory_order_acquire) == 0; })) {
      std::this_thread::sleep_for(std::chrono::microseconds(20));
    }
    if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
  }

 private:
  /// The next task in the high half and the end in the low half, so that both change at once.
  struct alignas(64) Share {
    std::atomic<uint64_t> range = 0;
  };

  void announce() {
    ++epoch_;
    if (sleepers_ == 0) return;
    const std::lock_guard lock(mutex_);
    wake_.notify_all();
  }

  void drain(int thread) {
    int64_t done = 0;
    for (size_t i = 0; i < shares_.size(); ++i) {
      std::atomic<uint64_t>& range = shares_[(thread + i) % shares_.size()].range;
      uint64_t seen = range.load(std::memory_order_relaxed);
      while (seen >> 32 < (seen & UINT32_MAX)) {
        if (!range.compare_exchange_weak(seen, seen + (uint64_t{1} << 32), std::memory_order_acquire))
          continue;
        try {
          (*work_)(static_cast<int64_t>(seen >> 32), thread);
        } catch (...) {
          const std::lock_guard lock(mutex_);
          if (!error_) error_ = std::current_exception();
        }
        ++done;
        seen = range.load(std::memory_order_relaxed);
      }
    }
    if (done > 0) remaining_.fetch_sub(done, std::memory_order_acq_rel);
  }

  void serve(int thread) {
    for (uint64_t seen = 0; !stop_;) {
      const auto announced = [&] { return epoch_ != seen || stop_; };
      if (!spin_until(announced)) {
        std::unique_lock lock(mutex_);
        ++sleepers_;
        wake_.wait(lock, announced);
        --sleepers_;
      }
      seen = epoch_;
      drain(thread);
    }
  }

  std::vector<Share> shares_;
  std::vector<std::thread> workers_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::exception_ptr error_;
  alignas(64) std::atomic<uint64_t> epoch_ = 0;
  std::atomic<int> sleepers_ = 0;
  std::atomic<bool> stop_ = false;
  const Work* work_ = nullptr;
  alignas(64) std::atomic<int64_t> remaining_ = 0;
};

/// Lets one caller at a time use the crew.
struct ThreadPool::Gate {
  /// The process whose thread holds the gate, or 0. A forked child finds its parent here, and walks in.
  std::atomic<pid_t> holder = 0;
  pid_t crew_process = 0;
  Crew* crew = nullptr;
};

ThreadPool::ThreadPool(int threads) : threads_(threads), gate_(std::make_unique<Gate>()) {}

ThreadPool::~ThreadPool() {
  // A crew that came through a fork has no threads to join and may hold locks, so it is left alone.
  if (gate_->crew_process == getpid()) delete gate_->crew;
}

void ThreadPool::run(int64_t tasks, Work work) {
  const pid_t self = threads_ > 1 && tasks > 1 && tasks <= INT32_MAX ? getpid() : 0;
  if (self == 0 || gate_->holder.exchange(self, std::memory_order_acquire) == self) {
    for (int64_t task = 0; task < tasks; ++task) work(task, 0);
    return;
  }
  const auto leave = [](Gate* gate) { gate->holder.store(0, std::memory_order_release); };
  const std::unique_ptr<Gate, decltype(leave)> held(gate_.get(), leave);
  if (gate_->crew_process != self) {
    gate_->crew = new Crew(threads_);
    gate_->crew_process = self;
  }
  gate_->crew->run(tasks, work);
}

}  // namespace sampan
