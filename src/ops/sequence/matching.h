// Text matching, in float32: each pair of a left and a right sequence makes a map [channels, left length,
// right length]. The maps of a batch lie end to end in one column [elements, 1], with offsets.
#pragma once

#include "ops/sequence/offsets.h"

namespace sampan {

/// (left [rows, channels, D], its offsets, right [rows, D], its offsets) → maps, offsets: the dot products of
/// each left row with each right row.
struct MatchMaps {
  static constexpr const char* name = "match_maps";

  Types infer(Inputs in) const;
  void run(const Call& call) const;
};

/// (maps, their offsets, heights [N], widths [N], filter [out, in, rows, columns]) → maps, offsets: each
/// convolved, with half a filter of zeros before each axis, to ceil(size / stride) outputs.
struct ConvolveMaps {
  static constexpr const char* name = "convolve_maps";
  int64_t stride_down = 1, stride_across = 1;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
};

}  // namespace sampan
