#pragma once

#include "ops/op.h"

namespace sampan {

/// YOLOv3's decoding of one head.
/// (x [N, H, W, A · (5 + C)], int32 height and width of each picture [N, 2])
///   → boxes [N, A · H · W, 4], scores [N, A · H · W, C].
///
/// Each anchor's channels are x, y, width, height, objectness and the classes. Where the objectness is below
/// `threshold`, the box and its scores are zeros.
struct YoloBox {
  static constexpr const char* name = "yolo_box";
  /// A width and a height for each, in pixels of the network's input.
  Ints anchors;
  int64_t classes = 1;
  /// Input pixels to a cell of the map.
  int64_t stride = 32;
  float threshold = 0;
  /// How many cells a box's centre can range over.
  float reach = 1;
  bool clip = true;
  /// If given, A channels of predicted overlap come first, and have this share in the objectness.
  std::optional<float> overlap_share{};

  Types infer(Inputs in) const;
  void run(const Call& call) const;
};

}  // namespace sampan
