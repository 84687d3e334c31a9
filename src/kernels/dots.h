// Kernels on numbers narrower than float32. A quantized map is unsigned bytes on every CPU. For a product, a
// few neighbouring terms are put in a 32-bit word, in the form that the CPU's dot product takes; then pixels
// and panels are laid out as for floats. Like kernels.h, this holds plain data only.
#pragma once

#include "kernels/kernels.h"

namespace sampan::kernels {

/// To bytes: clamp(round(x * scale) + zero, low, high). From bytes: (byte - zero) * scale. The lists are
/// readable in whole vectors.
struct Coding {
  const float *scales = nullptr, *zeros = nullptr;
  /// 1 if there is an entry for each channel, 0 if the first vector serves them all.
  int64_t varies = 0;
  float low = 0, high = 255;
  /// Halves go to the even integer, not away from zero. A product or a depthwise filter, whose last bits are
  /// in doubt anyway, takes no notice.
  bool to_even = true;
};

/// c[p][n] = activation(sum * pixel_scales[p] * scales[n] + bias[n] + addend[p][n]). The addend and `c` are
/// floats, or bytes if their coding has scales.
struct DotSink {
  void* c = nullptr;
  int64_t c_step = 0;
  const float *scales = nullptr, *bias = nullptr;  // Readable in whole vectors.
  const float* pixel_scales = nullptr;             // Optional.
  const void* addend = nullptr;                    // Optional; may be `c`.
  int64_t addend_step = 0;
  Coding addend_coding{};
  Activation activation{};
  Coding coding{};
};

/// A run of pixels, placed as in Tiles, times one panel. A pixel's words are `runs` runs of `run` neighbours,
/// which start at `offsets`. With several vectors, the last ends at the panel's last column, and so may
/// overlap the one before.
struct DotTiles {
  const float* a = nullptr;
  int64_t pixels = 0, pixel_step = 0;
  int64_t row_pixels = 0, row_step = 0;
  const int32_t* offsets = nullptr;
  int64_t runs = 0, run = 0;
  /// A row of sums to start from, then a row for each word.
  const float* b = nullptr;
  int vectors = 0, columns = 0;
  /// The sink's place for the first pixel and the first column.
  int64_t pixel = 0, column = 0;
  const DotSink* sink = nullptr;
  /// Its step is for each four words.
  Lookahead lookahead{};
};

/// A square filter of 3 or 5 taps at stride 1 or 2, or of 7 at stride 1, on at least a vector of channels.
struct ByteDepthwise {
  /// Of at most Depthwise::max_rows rows, none of them null. Its `out` is ignored.
  WindowOn<uint8_t> window{};
  /// For each vector of channels: the sums to start from, then a vector for each tap, or for each tap of a
  /// stack of rows. The last vector ends at the last channel.
  const float* filter = nullptr;
  const uint8_t* padding = nullptr;  // One pixel of it.
  DotSink sink{};
};

/// Products in one form.
struct Dots {
  /// In a word. For integers, 4 means int8 weights and 2 int16 ones; either way the sums are exact.
  int terms;
  int lanes, max_vectors;
  int tile_pixels[5];
  /// Makes words of `count` bytes, or floats, for each pixel, and fills the last word with zeros. `in_step`
  /// counts those, and `out_step` words.
  void (*prepare)(const void* in, int64_t in_step, int64_t pixels, int64_t count, float* out,
                  int64_t out_step);
  void (*product)(const DotTiles& tiles);

  // For integers:
  /// What is taken from a byte before it is multiplied: 128 where the CPU wants it signed.
  int32_t offset;
  /// 4 if a word of a depthwise filter holds int8 taps from four rows and its sums are int32; 1 if both are
  /// floats, which hold such integers exactly.
  int stacked_rows;
  void (*depthwise)(const ByteDepthwise& depthwise);
  /// A quicker form, or null, which may have a shortcut of its own to try next. It takes no byte below its
  /// offset, and adds terms 2k and 2k + 1 in 16 bits, so it is exact only where those cannot overflow.
  const Dots* shortcut;
};

}  // namespace sampan::kernels
