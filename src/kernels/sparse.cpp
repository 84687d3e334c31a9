#include "kernels/sparse.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/elements.h"

namespace sampan::kernels {
namespace {

/// Whether any of `block` columns from `first` on has a weight for `term`.
bool is_used(const float* matrix, int64_t terms, int64_t first, int block, int64_t term) {
  return matrix[first * terms + term] != 0 || matrix[(first + block - 1) * terms + term] != 0;
}

}  // namespace

// With one column each multiply-add needs a load of its own, and takes 1.4 times as long as a dense one; with
// two, 1.2 times. Each span of terms reloads the sums, and turning a vector on its side takes as long as
// seven.
SparseWeights::Estimate SparseWeights::estimate(const float* matrix, int64_t columns, int64_t terms) {
  Estimate best{.cost = std::numeric_limits<double>::infinity()};
  for (int block = 1; block <= 2 && columns % block == 0; ++block) {
    int64_t used = 0;
    for (int64_t first = 0; first < columns; first += block) {
      for (int64_t k = 0; k < terms; ++k) used += is_used(matrix, terms, first, block, k) ? block : 0;
    }
    const double share = static_cast<double>(terms) / static_cast<double>(columns);
    const double cost = (block == 1 ? 1.4 : 1.2) * static_cast<double>(used) / static_cast<double>(columns) +
                        5.0 * static_cast<double>(ceil_div(terms, 96)) + 7 * (1 + share) + 2;
    if (cost < best.cost) best = {block, cost};
  }
  return best;
}

SparseWeights::SparseWeights(Packer& packer, const float* matrix, int64_t columns, int64_t terms, int block,
                             const float* scales, const float* bias)
    : kernels_(&packer.kernels()), terms_(terms), columns_(columns), block_(block) {
  std::vector<int32_t> words(columns);
  if (bias)
    std::transform(bias, bias + columns, words.begin(), [](float b) { return std::bit_cast<int32_t>(b); });
  std::vector<std::pair<int32_t, int32_t>> lists(columns / block);
  for (int64_t begin = 0; begin < terms; begin += span()) {
    starts_.push_back(std::ssize(words));
    const int64_t end = std::min(terms, begin + span());
    for (int32_t first = 0; first < columns; first += block) {
      int32_t count = 0;
      for (int64_t k = begin; k < end; ++k) count += is_used(matrix, terms, first, block, k);
      lists[first / block] = {count, first};
    }
    // Lists of one length follow each other, so that the processor foresees where each ends.
    std::sort(lists.begin(), lists.end());
    for (const auto& [count, first] : lists) {
      if (count == 0 && begin > 0) continue;
      words.insert(words.end(), {first, count});
      for (int64_t k = begin; k < end; ++k) {
        if (!is_used(matrix, terms, first, block, k)) continue;
        words.push_back(static_cast<int32_t>((k - begin) * tile()));
        for (int64_t n = first; n < first + block; ++n)
          words.push_back(std::bit_cast<int32_t>(matrix[n * terms + k] * (scales ? scales[n] : 1)));
      }
    }
  }
  starts_.push_back(std::ssize(words));
  data_ = packer.take(std::ssize(words));
  std::memcpy(data_.get(), words.data(), 4 * words.size());
}

void SparseWeights::multiply(const float* in, int64_t pixels, float* out, float* scratch, Share share) const {
  const int64_t lanes = kernels_->lanes, vectors = ceil_div(pixels, lanes);
  const int64_t tiles = round_up(ceil_div(pixels, tile()), share.count);
  float *const turned = scratch, *const sums = scratch + span() * tile();
  for (int64_t t = share.index; t < tiles; t += share.count) {
    const int64_t first = vectors * t / tiles * lanes;
    const int64_t count = std::min(pixels, vectors * (t + 1) / tiles * lanes) - first;
    if (count <= 0) continue;
    for (size_t s = 0; s + 1 < starts_.size(); ++s) {
      const int64_t begin = static_cast<int64_t>(s) * span();
      kernels_->transpose(in + first * terms_ + begin, terms_, count, std::min(span(), terms_ - begin),
                          nullptr, turned, tile());
      kernels_->sparse_product({turned, static_cast<int>(ceil_div(count, lanes)), block_,
                                data_.get() + starts_[s], data_.get() + starts_[s + 1],
                                s == 0 ? data_.get() : nullptr, sums});
    }
    kernels_->transpose(sums, tile(), columns_, count, nullptr, out + first * columns_, columns_);
  }
}

}  // namespace sampan::kernels
