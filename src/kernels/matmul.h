#pragma once

#include <cstdint>

namespace sampan::kernels {

struct Kernels;

/// Element (i, j) is data[i * row + j * column].
struct Matrix {
  const float* data = nullptr;
  int64_t row = 0, column = 1;
};

/// c = a * b, or c += a * b, where a is [m, k], b is [k, n] and the rows of c are `c_row` apart.
struct MatrixProduct {
  int64_t m = 0, k = 0, n = 0;
  Matrix a, b;
  float* c = nullptr;
  int64_t c_row = 0;
  bool accumulate = false;
  /// Optional, and not with `accumulate`: n numbers to add to each row.
  const float* bias = nullptr;
};

/// The floats of scratch space that `multiply` needs.
constexpr int64_t multiply_scratch = 512 * 64 + 64;

/// For operands that were not packed ahead. Quickest if b's `column` is 1. Runs on the calling thread.
void multiply(const Kernels& kernels, const MatrixProduct& product, float* scratch);

}  // namespace sampan::kernels
