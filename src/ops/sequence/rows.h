// Ops that move the rows of packed sequences about. They take every dtype.
#pragma once

#include "ops/sequence/offsets.h"

namespace sampan {

/// (x, offsets): each sequence backwards.
struct SequenceReverse {
  static constexpr const char* name = "sequence_reverse";

  Types infer(Inputs in) const;
  void run(const Call& call) const;
};

/// (x, offsets, y, offsets of y, ...) → rows, offsets. Sequence i is sequence i of x, then that of y...
struct SequenceConcat {
  static constexpr const char* name = "sequence_concat";

  Types infer(Inputs in) const;
  void run(const Call& call) const;
};

/// (x, offsets?, int64 times [N]) → rows, offsets: sequence i, times[i] times. Without offsets, each row is a
/// sequence.
struct SequenceRepeat {
  static constexpr const char* name = "sequence_repeat";

  Types infer(Inputs in) const;
  void run(const Call& call) const;
};

/// (x [rows, ...], offsets, filler, steps) → [N, steps, ...]. The filler is one element or one row. If
/// `steps` is negative, the longest sequence sets it.
struct SequencePad {
  static constexpr const char* name = "sequence_pad";

  Types infer(Inputs in) const;
  void run(const Call& call) const;
};

/// (x [N, steps, ...], lengths) → [rows, ...].
struct SequenceUnpad {
  static constexpr const char* name = "sequence_unpad";

  Types infer(Inputs in) const;
  void run(const Call& call) const;
};

/// (x [rows, D], offsets, filler?) → [rows, size · D]: for each row, the `size` rows that begin `start` rows
/// on. Beyond its sequence's ends lie zeros, or else the rows of `filler`: first the -start that come before
/// a sequence, then those that follow it.
struct SequenceWindows {
  static constexpr const char* name = "sequence_windows";
  int64_t start = 0, size = 1;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
};

/// For each row that `offsets` cover, the number of its sequence.
Value sequence_of_each_row(Value offsets);
/// Whether each of `steps` (0-d) lies within each of `lengths`, along a new last axis.
Value sequence_mask(Value lengths, Value steps);

}  // namespace sampan
