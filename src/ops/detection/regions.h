// Pooling regions of float32 maps to a fixed grid of bins. Each op takes
//   (x [N, H, W, C], boxes [R, 4], offsets of each image's boxes)
// and gives [R, rows, columns, channels].
#pragma once

#include "ops/op.h"

namespace sampan {

struct Bins {
  int64_t rows = 1, columns = 1;
  /// From the boxes' coordinates to the map's.
  float scale = 1;
};

/// Each bin is the mean of a grid of bilinear samples (He et al., Mask R-CNN).
struct RoiAlign {
  static constexpr const char* name = "roi_align";
  Bins bins;
  /// Along each side of a bin. If not positive, one for each pixel, rounded up.
  int64_t samples = 0;
  /// Pixels' centres lie at halves, and a box may be smaller than a pixel.
  bool aligned = false;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
};

/// Each bin is the maximum of the pixels that it touches, or 0 if there are none (Girshick, Fast R-CNN).
struct RoiPool {
  static constexpr const char* name = "roi_pool";
  Bins bins;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
};

/// Channel c of a bin is the mean, over the pixels that it touches, of channel (c · rows + row) · columns +
/// column (Dai et al., R-FCN).
struct PositionRoiPool {
  static constexpr const char* name = "position_roi_pool";
  Bins bins;

  Types infer(Inputs in) const;
  void run(const Call& call) const;
};

}  // namespace sampan
