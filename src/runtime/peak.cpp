#include "runtime/peak.h"

#include <algorithm>
#include <chrono>

#include "core/affinity.h"
#include "core/memory.h"
#include "core/thread_pool.h"
#include "kernels/dispatch.h"
#include "kernels/kernels.h"
#include "runtime/engine.h"

namespace sampan {
namespace {

/// The most units per second over some rounds, in each of which every thread does `work`, which counts its
/// units.
double best_rate(ThreadPool& pool, int rounds, FunctionRef<double(int64_t task)> work) {
  double best = 0;
  std::vector<double> units(pool.threads());
  for (int round = 0; round < rounds; ++round) {
    const auto start = std::chrono::steady_clock::now();
    pool.run(pool.threads(), [&](int64_t task, int) { units[task] = work(task); });
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    best = std::max(best, units[0] * pool.threads() / seconds.count());
  }
  return best;
}

}  // namespace

Peak measure_peak(const Options& options) {
  const kernels::Kernels& kernels = kernels::best(options.isa);
  const OnCores bound(chosen_cores(options.cores));
  ThreadPool pool(threads_for(options));
  Peak peak;
  peak.gflops = best_rate(pool, 40, [&](int64_t) { return kernels.spin_arithmetic(1 << 20); }) / 1e9;

  const int64_t pixels = (int64_t{256} << 20) / 4 / kernels.lanes / pool.threads(),
                share = pixels * kernels.lanes;
  const Tensor buffer = std::make_shared<Memory>()->lasting_tensor(DType::f32, {pool.threads(), share});
  std::fill_n(buffer.data<float>(), buffer.count(), 1.F);
  peak.gigabytes_per_second =
      best_rate(pool, 5,
                [&](int64_t task) {
                  float sums[16];
                  kernels.sum_pixels(buffer.data<float>() + task * share, pixels, kernels.lanes, 1, sums);
                  return 4.0 * static_cast<double>(share);
                }) /
      1e9;
  return peak;
}

}  // namespace sampan
