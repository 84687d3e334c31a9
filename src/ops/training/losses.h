// Losses that are faster, or safer at the edges, as one op. They take float32 and float64, and int64 labels.
#pragma once

#include "ops/op.h"

namespace sampan {

/// log(softmax(x)) along the last axis.
struct LogSoftmax {
  static constexpr const char* name = "log_softmax";

  Types infer(Inputs in) const;
  void run(const Call& call) const;
  Values expand(const Values& in) const;
  Values gradient(const Backward& b) const;
  Kept keeps(const Backward&) const { return {.outputs = 1}; }
};

/// (logits [..., classes], labels [...]): -log(softmax(logits))[label], or 0 where the label is `ignored`.
/// Nothing of the logits' size is made but their gradient.
struct CrossEntropy {
  static constexpr const char* name = "cross_entropy";
  int64_t ignored = -100;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
  Values expand(const Values& in) const;
  Values gradient(const Backward& b) const;
  Kept keeps(const Backward&) const { return {.inputs = 1}; }
};

/// (p, y) of one shape: -y log(p) - (1 - y) log(1 - p). The logarithms stop at -100, and the gradient is
/// finite at both ends of p's range.
struct BinaryCrossEntropy {
  static constexpr const char* name = "binary_cross_entropy";

  Types infer(Inputs in) const;
  void run(const Call& call) const;
  Values expand(const Values& in) const;
  Values gradient(const Backward& b) const;
  Kept keeps(const Backward&) const { return {.inputs = 3}; }
};

/// (logits [time, batch, classes], labels [batch, longest], frames [batch], lengths [batch]): for each
/// sample, -log of the probability of its labels under connectionist temporal classification; and that
/// number's gradient, through which no gradient flows. Labels that cannot fit their frames give 0 for both.
struct Ctc {
  static constexpr const char* name = "ctc";
  int64_t blank = 0;
  /// Divides the gradient, but not the loss, by the number of frames.
  bool per_frame = false;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
  Values gradient(const Backward& b) const;
  Kept keeps(const Backward&) const { return {.outputs = 2}; }
};

/// Throws, naming the input as `what`, unless it is float32 or float64.
void require_wide_float(const Type& type, std::string_view what);
/// x[..., label], or 0 where the label is `ignored`. Any other label that is no class is an error.
Value pick_labelled(Value x, Value labels, int64_t ignored);

}  // namespace sampan
