// Products with a matrix that is mostly zeros. They want pixels in the lanes, so a tile of pixels is turned
// on its side, and back.
#pragma once

#include "kernels/panels.h"

namespace sampan::kernels {

/// A matrix [terms, columns].
class SparseWeights {
 public:
  /// How a matrix would best be held, and what a vector of outputs would then cost, in multiply-adds.
  struct Estimate {
    /// So many neighbouring columns share a list of terms: 1 or 2.
    int block = 1;
    double cost = 0;
  };
  /// `matrix` is row-major [columns, terms].
  static Estimate estimate(const float* matrix, int64_t columns, int64_t terms);

  /// `scales` and `bias` are optional, and have an entry for each column.
  SparseWeights(Packer& packer, const float* matrix, int64_t columns, int64_t terms, int block,
                const float* scales, const float* bias);

  int64_t terms() const { return terms_; }
  int64_t columns() const { return columns_; }
  int64_t bytes() const { return 4 * starts_.back(); }
  /// The pixels that it takes at a time.
  int64_t tile() const { return int64_t{kernels_->sparse_vectors[block_ - 1]} * kernels_->lanes; }
  /// The floats of scratch space that `multiply` needs.
  int64_t scratch() const { return (span() + columns_) * tile(); }

  /// out = in * weights + bias, for a share of the tiles. Both are dense.
  void multiply(const float* in, int64_t pixels, float* out, float* scratch, Share share) const;

 private:
  /// The terms of a tile that fill 24 KB of the first-level cache.
  int64_t span() const { return std::min(terms_, 6144 / tile()); }

  const Kernels* kernels_;
  int64_t terms_, columns_;
  int block_;
  /// Where the lists of each span start, and then the end. The bias comes before them.
  std::vector<int64_t> starts_;
  std::shared_ptr<float> data_;
};

}  // namespace sampan::kernels
