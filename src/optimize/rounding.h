// Turning a layer's weights into int8.
#pragma once

#include <random>

#include "optimize/layers.h"

namespace sampan::optimize {

/// The means of a layer's terms, and their covariances within blocks of neighbours.
class Moments {
 public:
  explicit Moments(const Layer& layer);

  /// Takes in up to `rows` of the windows or rows of the layer's dense input.
  void add(const Tensor& x, int64_t rows, Context& context);

  /// False if nothing was seen, or something that was not finite.
  bool is_usable() const;
  int64_t rows() const { return rows_; }
  /// A group's terms are split into blocks of this many, and a shorter last one.
  int64_t block() const { return block_; }
  /// Terms are counted across the groups.
  double mean(int64_t term) const { return origin_[term] + sums_[term] / static_cast<double>(rows_); }
  /// Between terms `first + i` and `first + j` of the block that starts at `first`.
  double covariance(int64_t first, int64_t i, int64_t j) const;

 private:
  std::vector<float> draw(const Tensor& x, int64_t rows);

  const Layer* layer_;
  int64_t block_, rows_ = 0;
  /// The sums are of distances from `origin_`, which keeps large means from cancelling.
  std::vector<float> origin_, products_;
  std::vector<double> sums_;
  std::minstd_rand random_{1};  // NOLINT(bugprone-random-generator-seed): one model always gives one file.
};

struct Rounded {
  /// int8 in the filter's shape, and a step for each output.
  Tensor integers;
  std::vector<float> steps;
  /// What rounding has added to the float filter, and what is to be added to the bias to make up for it.
  Tensor error;
  std::vector<float> correction;
};

/// The integers stand for each weight times its input channel's entry in `input_steps`, unless that is empty.
/// With `moments`, each weight's error is made up for by those that are rounded after it, and by the bias.
Rounded round_weights(const Layer& layer, std::span<const float> input_steps, const Moments* moments);

}  // namespace sampan::optimize
