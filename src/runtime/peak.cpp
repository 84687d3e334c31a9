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
  // Many short rounds, so that one is likely to have the cores to itself.
  const auto multiply = [&](int64_t) { return kernels.spin_arithmetic(1 << 20); };
  const double flops = best_rate(pool, 40, multiply);

  constexpr int64_t floats_past_any_cache = (int64_t{256} << 20) / sizeof(float);
  const int64_t pixels = floats_past_any_cache / kernels.lanes / pool.threads(),
                share = pixels * kernels.lanes;
  const Tensor buffer = std::make_shared<Memory>()->lasting_tensor(DType::f32, {pool.threads(), share});
  std::fill_n(buffer.data<float>(), buffer.count(), 1.F);
  const auto read = [&](int64_t task) {
    std::vector<float> sums(kernels.lanes);
    kernels.sum_pixels(buffer.data<float>() + task * share, pixels, kernels.lanes, 1, sums.data());
    return static_cast<double>(share * sizeof(float));
  };
  return {.gflops = flops / 1e9, .gigabytes_per_second = best_rate(pool, 5, read) / 1e9};
}

}  // namespace sampan
