#pragma once

#include "ops/fused/layer.h"

namespace sampan::fused {

/// A layer at particular sizes. It knows its tensors by the ids that it was given.
class Station {
 public:
  /// One map or operand.
  struct Feed {
    int id = -1;
    Extent extent;
    /// Whether it is read in step with the output's rows, so that a ring of rows can stand in for it.
    bool by_rows = false;
    int64_t element_bytes = 4;
  };

  /// False if the sizes call for Layer::run: some are unknown, an operand is larger than the core's result,
  /// or an addend of bytes is smaller.
  static bool can_take(const Layer& layer, Inputs in, const Shape& out);
  Station(const Layer& layer, Inputs in, std::span<const int> input_ids, const Shape& out, int output_id);

  /// The rows of feed `index` that these output rows read.
  Rows needs(size_t index, Rows rows) const { return index < maps_ && stage_ ? stage_->needs(rows) : rows; }
  int64_t scratch(int64_t rows) const {
    return stage_scratch(rows) + (encodes_last_ ? rows * extent.row() : 0);
  }
  int64_t row_bytes() const { return extent.row() * element_bytes; }
  /// `job.in` has a map for each feed; the addend and the activation are filled in here.
  void compute(Job job) const;

  /// Treats the batch as one tall image, if that changes nothing.
  void merge_images();

  std::vector<Feed> feeds;
  int output = -1;
  Extent extent;
  int64_t element_bytes = 4;
  /// The index, among the stations that are banded together, of the last that reads the output; past them all
  /// if anything else does.
  size_t last_reader = SIZE_MAX;

  /// The rows in one band, and the rest as in Stage.
  int64_t band_rows = 1, row_multiple = 1, weight_bytes = 0;
  double row_work = 0;
  bool spreads = false, is_local = true, is_row_local = true;

 private:
  int64_t stage_scratch(int64_t rows) const { return stage_ ? round_up(stage_->scratch(rows), 16) : 0; }
  void take_finish();
  /// Everything but an encoding that the stage leaves.
  void compute_floats(const Job& job) const;
  void apply_steps(const Job& job, Rows rows, int64_t first_pixel, int64_t pixels) const;

  std::unique_ptr<Stage> stage_;
  size_t maps_;
  int addend_ = -1;
  kernels::Activation activation_;
  const Code *addend_code_, *code_;
  /// Whether the output is made as floats in scratch space, and encoded from there.
  bool encodes_last_ = false;
  /// Those that the stage leaves. Operands are indices of feeds.
  std::vector<Step> steps_;
};

}  // namespace sampan::fused
