// Constant right-hand sides of narrow products, packed once for the kernels of dots.h.
#pragma once

#include "kernels/dots.h"
#include "kernels/weights.h"

namespace sampan::kernels {

/// A matrix [taps * channels, columns]. Each tap's channels start on a word.
class DotWeights {
 public:
  /// Past so many terms, a sum of integers might not fit in 32 bits.
  static constexpr int64_t max_terms = 65536;

  /// The elements are int8 for a form of integers, and else floats, which are scaled before they are rounded.
  struct Source : Weights::Source {
    /// For integers: the byte that stands for zero, for each channel.
    const float* zeros = nullptr;
  };

  /// The quickest form of integers that is exact for these weights, and for bytes from `low` to `high`.
  static const Dots& quickest(const Dots* dots, const Weights::Source& source, int low, int high);

  DotWeights(Packer& packer, const Dots& dots, const Source& source);

  const Dots& dots() const { return *dots_; }
  /// Of one tap.
  int64_t words() const { return words_; }
  int64_t columns() const { return columns_; }
  int64_t panels() const { return std::ssize(panels_); }
  int64_t bytes() const { return 4 * starts_.back(); }

  /// For a share of the columns. The pixels are words, with one of their `offsets` for each `run`, or a
  /// single run if that is null. The sink's scales and bias are filled in here.
  void multiply(const Pixels& pixels, DotSink sink, Upcoming* upcoming, Share share = {}) const;

 private:
  template <class Term>
  void pack_integers(const Source& source, const Panel& panel, float* out) const;
  void pack_floats(const Source& source, const Panel& panel, float* out) const;
  int64_t column_of(const Panel& panel, int64_t lane) const;

  const Dots* dots_;
  int64_t words_, rows_, columns_;
  std::vector<Panel> panels_;
  /// Where each panel starts, and then the end. The scales and the bias come before them.
  std::vector<int64_t> starts_;
  std::shared_ptr<float> data_;
};

}  // namespace sampan::kernels
