// Choosing the 256 levels of each channel of an activation.
#pragma once

#include <array>

#include "core/elements.h"

namespace sampan::optimize {

/// For each channel, level q stands for (q - zero) * step.
struct Grid {
  std::vector<float> steps, zeros;
};

/// What has been seen of the channels of one value. It takes the same room for any number of samples.
class Extremes {
 public:
  /// `x` is dense, with its channels last.
  void add(const Tensor& x);
  /// Adds a gradient at the value, which tells how much each channel's errors matter.
  void add_gradient(const Tensor& gradient);

  /// False if too little was seen to tell the range of anything else.
  bool is_enough() const { return blocks_ >= least_blocks; }
  /// The grid with the least error to be expected on inputs like those seen. `with_zero` makes 0 a level.
  Grid grid(bool with_zero) const;
  /// For rows that get one step at run time: what to divide each channel by first, so that the few that tower
  /// over the rest give half of their lead, in bits, to their weights. Empty if none does.
  std::vector<float> divisors() const;

 private:
  /// A sample's rows are cut into blocks, and each block gives each channel one peak. `kept` of those are
  /// kept.
  static constexpr int kept = 8, blocks_in_sample = 4, least_blocks = 4;
  /// The largest of the blocks' largest values, in falling order.
  using Peaks = std::array<float, kept>;

  /// For each channel, where its range should end on one `side`.
  std::vector<double> bounds(const std::vector<Peaks>& side, const std::vector<Peaks>& other) const;

  /// `lows_` are the peaks of the negated values.
  std::vector<Peaks> highs_, lows_;
  std::vector<double> importance_;
  int64_t rows_ = 0, blocks_ = 0;
};

}  // namespace sampan::optimize
