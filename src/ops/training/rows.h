// The softmax of one row that is not empty: float32 on the vector kernels, float64 plainly.
#pragma once

#include <algorithm>
#include <cmath>

#include "kernels/kernels.h"

namespace sampan {

/// log(softmax(x)) = (x - largest) - log_sum. The two stay apart, as their sum would lose digits.
template <class T>
struct RowNorm {
  T largest{}, log_sum{};

  RowNorm(const kernels::Kernels& kernels, const T* row, int64_t count) {
    T sum = 0;
    if constexpr (sizeof(T) == 4) {
      kernels.fold_channels(row, 1, count, true, 1, &largest);
      sum = kernels.sum_exp(row, count, largest);
    } else {
      largest = *std::max_element(row, row + count);
      for (int64_t i = 0; i < count; ++i) sum += std::exp(row[i] - largest);
    }
    log_sum = std::log(sum);
  }

  T log_share(T x) const { return (x - largest) - log_sum; }
};

/// out = softmax(row) * factor
template <class T>
void scaled_softmax(const kernels::Kernels& kernels, const T* row, int64_t count, T factor, T* out) {
  if constexpr (sizeof(T) == 4) {
    kernels.softmax(row, 1, count, 1, out);
    if (factor != 1) kernels.pass({kernels::Function::affine, factor, 0, out, out, 1, count});
  } else {
    const RowNorm<T> norm(kernels, row, count);
    for (int64_t i = 0; i < count; ++i) out[i] = std::exp(norm.log_share(row[i])) * factor;
  }
}

}  // namespace sampan
