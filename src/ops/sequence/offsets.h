// Sequences of different lengths come in two forms. Packed: their rows lie end to end along axis 0, and int64
// `offsets` [N + 1] say where each starts. Padded: each has a full share of a step axis, and int64
// `lengths` [N] say how much of it counts.
#pragma once

#include "ops/op.h"

namespace sampan {

/// Where the rows of each sequence lie. The offsets or lengths are checked here, and must outlive this.
class Sequences {
 public:
  static Sequences packed(const Tensor& offsets, int64_t rows);
  /// Rows [count, steps]. Without `lengths`, every sequence is full.
  static Sequences padded(int64_t count, int64_t steps, const Tensor* lengths);
  /// Rows [steps, count].
  static Sequences time_major(int64_t count, int64_t steps, const Tensor* lengths);

  int64_t count() const { return count_; }
  int64_t length(int64_t sequence) const {
    if (offsets_) return offsets_[sequence + 1] - offsets_[sequence];
    return lengths_ ? lengths_[sequence] : steps_;
  }
  int64_t row(int64_t sequence, int64_t step = 0) const {
    if (offsets_) return offsets_[sequence] + step;
    return time_major_ ? step * count_ + sequence : sequence * steps_ + step;
  }
  int64_t longest() const;

 private:
  Sequences() = default;

  const int64_t* offsets_ = nullptr;
  const int64_t* lengths_ = nullptr;
  int64_t count_ = 0, steps_ = 0;
  bool time_major_ = false;
};

/// Checks the type of `offsets`, and gives the number of sequences, which may be dynamic.
int64_t count_sequences(const Type& offsets);
/// The type of the offsets of `count` sequences.
Type offsets_type(int64_t count);

/// (lengths): 0, then their running sums. A negative length is an error.
struct OffsetsOf {
  static constexpr const char* name = "offsets_of";

  Types infer(Inputs in) const;
  void run(const Call& call) const;
};

/// `lengths` may have any integer dtype and shape.
Value offsets_of(Value lengths);
Value lengths_of(Value offsets);

}  // namespace sampan
