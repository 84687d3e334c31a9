// Ops that turn scores or raw predictions into sequences of labels. Labels are int64.
#pragma once

#include "ops/sequence/offsets.h"

namespace sampan {

/// (scores, transitions [K, K], starts [K]?, stops [K]?, extents?) → labels, totals [N].
///
/// The labelling y of each sequence with the largest total
///   starts[y0] + sum of scores[t][yt] + sum of transitions[yt][yt+1] + stops[y last].
/// The scores are float32: packed [rows, K] with offsets as extents, or padded [N, steps, K] with lengths.
/// The labels have their shape less the last axis, and are 0 in the padding.
struct Viterbi {
  static constexpr const char* name = "viterbi";

  Types infer(Inputs in) const;
  void run(const Call& call) const;
};

/// (labels [rows], offsets) → labels, offsets: with repeats merged, if asked, and then without blanks.
struct CtcCollapse {
  static constexpr const char* name = "ctc_collapse";
  int64_t blank = 0;
  bool merge_repeats = true;
  /// If no label is left in any sequence, give a lone -1 that belongs to none.
  bool placeholder = false;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
};

/// (labels, parents), both [steps, N, beams]: the labels on the way to each beam's last step.
struct GatherTree {
  static constexpr const char* name = "gather_tree";

  Types infer(Inputs in) const;
  void run(const Call& call) const;
};

/// One step of a beam search.
/// (last labels [P], their totals [P], labels [P, K]?, totals [P, K], offsets) → labels, totals, offsets.
///
/// The offsets group the P prefixes by sentence. Each sentence keeps its `beams` best candidates; a prefix
/// that ends in `end` has one, itself. A sentence with no other kind left keeps none. The outputs are grouped
/// by prefix. Without `labels`, a candidate's label is its column.
struct BeamStep {
  static constexpr const char* name = "beam_step";
  int64_t beams = 1, end = 0;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
};

}  // namespace sampan
