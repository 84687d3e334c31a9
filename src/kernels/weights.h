// Constant right-hand sides of float32 products, packed once for the tile kernels.
#pragma once

#include "kernels/panels.h"

namespace sampan::kernels {

/// A matrix [terms, columns].
class Weights {
 public:
  /// Element (t * channels + c, n) is data[t * tap_step + c * channel_step + n * column_step] * scales[n].
  struct Source {
    const void* data = nullptr;  // Floats, perhaps misaligned.
    int64_t taps = 1, channels = 0, columns = 0;
    int64_t tap_step = 0, channel_step = 0, column_step = 0;
    const float* scales = nullptr;  // Optional.
    const float* bias = nullptr;    // Optional.
    /// How many terms will lie side by side in the pixels.
    int64_t run = 1;
    /// Whether it is likely to meet more than a few pixels at a time.
    bool many_pixels = true;
  };

  Weights(Packer& packer, const Source& source);

  int64_t terms() const { return terms_; }
  int64_t columns() const { return columns_; }
  int64_t panels() const { return std::ssize(panels_); }
  int64_t bytes() const { return floats_ * 4; }
  /// Readable in whole vectors.
  const float* bias() const { return data_.get(); }

  /// The floats of scratch space that `multiply` needs for up to so many pixels.
  int64_t scratch(int64_t pixels) const;
  /// sink = pixels * weights + bias, for a share of the columns. The sink's own bias and columns are ignored.
  void multiply(const Pixels& pixels, const Sink& sink, float* scratch, Upcoming* upcoming,
                Share share = {}) const;
  /// Writes the matrix out again, row-major.
  void unpack(float* out) const;

 private:
  /// A range of terms whose panels fit in the cache.
  struct Block {
    int64_t first = 0;
    int terms = 0;
    int64_t at = 0;  // Of its balance, if crossed; its panels follow.
  };

  void lay_out(const Source& source);
  void fill(const Source& source);
  bool cross();
  int rows_of(const Block& block) const;
  /// The row of a crossed panel that holds term `k` of a block.
  static int64_t crossed_row(const Block& block, int64_t k);
  float* panel_at(const Block& block, int64_t panel) const;
  int64_t pixels_at_a_time() const;
  void prepare(const Block& block, const Pixels& pixels, float* rows) const;
  void multiply_block(const Block& block, const Pixels& pixels, const Sink& sink, float* scratch,
                      Upcoming* upcoming, Share share, bool look_ahead) const;

  const Kernels* kernels_;
  int64_t terms_, columns_, floats_ = 0;
  bool crossed_ = false;
  std::vector<Panel> panels_;
  /// For each panel, the floats in a row of all the panels before it.
  std::vector<int64_t> widths_before_;
  std::vector<Block> blocks_;
  std::shared_ptr<float> data_;
};

}  // namespace sampan::kernels
