#pragma once

#include <cstdint>

#include "core/function_ref.h"

namespace sampan {

/// Scores in rows, at most 2^32 of them.
struct ScoreTable {
  const float* data = nullptr;
  int64_t columns = 0;
  int64_t rows = 1, row_stride = 0;
  /// A row that takes no part, if it is one.
  int64_t skipped_row = -1;
};

/// Visits the scores above `threshold` from the highest down, equal ones in row-major order, until `visit`
/// returns false. Little more than what is visited gets sorted: `expected` is a guess at how much that is,
/// or negative for everything.
void visit_best_first(const ScoreTable& scores, float threshold, int64_t expected,
                      FunctionRef<bool(int64_t row, int64_t column, float score)> visit);

}  // namespace sampan
