// The machine's limits, against which `sampan bench --profile` sets a model's speed.
#pragma once

#include <sampan/model.h>

namespace sampan {

struct Peak {
  /// float32 multiply-adds, counted as two operations each.
  double gflops = 0;
  /// Reading a buffer far larger than the caches.
  double gigabytes_per_second = 0;
};

/// What this machine can do with the threads and the instruction set of `options`. Takes about half a second.
Peak measure_peak(const Options& options);

}  // namespace sampan
