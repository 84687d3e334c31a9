// The arithmetic that differs by instruction set, as a table of functions on raw pointers. This header holds
// plain data only: an inline function compiled for a newer set could be the copy that the linker keeps.
// Unless a comment says otherwise, outputs overlap no input, and nothing needs to be aligned.
#pragma once

#include <cstdint>

namespace sampan::kernels {

/// What a kernel applies to its sums while they are still in registers.
struct Activation {
  enum Kind : uint8_t {
    none,
    clamp,       // min(max(x, low), high)
    hard_swish,  // x * clamp(x * slope + offset) + shift
  };
  Kind kind = none;
  float low = 0, high = 0, slope = 0, offset = 0, shift = 0;
};

/// Functions of one number x, or of x and an operand y.
enum class Function : uint8_t {
  affine,        // x * a + b
  clamp,         // min(max(x, a), b)
  leaky_relu,    // x if x > 0, else x * a
  hard_sigmoid,  // clamp(x * a + b, 0, 1)
  hard_swish,    // x * hard_sigmoid(x)
  sigmoid,
  silu,
  gelu,
  gelu_tanh,
  tanh,
  erf,
  exp,
  sqrt,
  rsqrt,
  abs,
  reciprocal,
  square,
  add,  // The first with an operand.
  subtract,
  subtract_from,  // y - x
  multiply,
  divide,
  divide_into,  // y / x
  maximum,
  minimum,
  prelu,        // x if x > 0, else x * y
  add_product,  // x + x * y
};

/// out[p][c] = f(in[p][c], operand[p * operand_pixel + c * operand_channel]). `out` may be `in`.
struct Pass {
  Function function = Function::affine;
  float a = 0, b = 0;
  const float* in = nullptr;
  float* out = nullptr;
  int64_t pixels = 0, channels = 0;
  const float* operand = nullptr;
  int64_t operand_pixel = 0;
  int64_t operand_channel = 0;  // 0 or 1
};

/// Where a product's sums go: c[p][n] = activation(sum + bias[n] + addend[p][n]), for n below `columns`.
struct Sink {
  float* c = nullptr;
  int64_t c_step = 0;
  int columns = 0;
  const float* bias = nullptr;    // Optional; readable in whole vectors.
  const float* addend = nullptr;  // Optional; may be `c`.
  int64_t addend_step = 0;
  Activation activation{};
};

/// Memory to pull into the cache during a product.
struct Lookahead {
  /// Weights: `step` more bytes with each crossed step, or each two plain steps that come in fours.
  uintptr_t address = 0;
  int64_t step = 0;
  /// Rows of a map: so many more cache lines with each tile.
  uintptr_t rows = 0;
  int64_t lines = 0;
};

/// A run of pixels times one panel of weights:
///   sum[p][n] = sum over k, g of pixel(p)[offsets[k] + g] * b[k * b_step + n * group + g]
/// Pixels lie `pixel_step` apart in rows of `row_pixels`, and the rows `row_step` apart. So one kernel serves
/// matrices, windows of any size and planar images. A `group` above 1 puts that many terms of a column side
/// by side, which fills the lanes that a narrow panel would waste.
struct Tiles {
  const float* a = nullptr;
  int64_t pixels = 0, pixel_step = 0;
  int64_t row_pixels = 0, row_step = 0;
  const int32_t* offsets = nullptr;
  int steps = 0;
  /// Whether each four steps from the first are neighbours in the pixel, and `b` has no gaps. That is
  /// quicker.
  bool in_fours = false;
  const float* b = nullptr;
  int64_t b_step = 0;
  int vectors = 0, group = 1;
  Sink sink{};
  Lookahead lookahead{};
};

/// The same product with a third fewer multiplications, for CPUs whose adders have pipes of their own. By
/// Winograd's identity of 1968, (p + v)(q + u) = pu + qv + pq + uv, and the last two terms are summed once
/// for each row and each column. Of every three terms two are crossed so and one is plain, which loads adders
/// and multipliers equally. Rows and columns are scaled to one size first, or their sums would lose digits.
namespace crossed {

/// The most steps, of three terms each, in one call.
constexpr int max_steps = 256;
/// A prepared row is three streams (p, q and the plain terms) this far apart, which is no power of two so
/// that a tile's streams spread over the cache's sets. The first stream ends with the row's scale and its sum
/// of pq.
constexpr int stream = max_steps + 16;
constexpr int row = 3 * stream;

/// Prepares `pixels` rows of `terms` numbers, each times its `balance`. Term k goes to stream k / steps.
struct Rows {
  const float* in = nullptr;
  int64_t pixels = 0, in_step = 0;
  int terms = 0, steps = 0;
  const float* balance = nullptr;
  float* out = nullptr;
};

/// `b` is a panel that `normalize_crossed` has finished. Its rows are the u, v and plain weights of each
/// step.
struct Tiles {
  const float* rows = nullptr;
  int64_t pixels = 0;
  int steps = 0;
  const float* b = nullptr;
  int vectors = 0;
  Sink sink{};
  Lookahead lookahead{};
};

}  // namespace crossed

/// The rows of a map [height, width, channels] that a window kernel reads. Rows in the padding are null.
template <class Element>
struct WindowOn {
  const Element* const* rows = nullptr;
  int64_t width = 0, channels = 0;
  int taps_y = 0, taps_x = 0;
  int64_t stride_x = 1, dilation_x = 1, left = 0;
  /// Tap i of output row y reads rows[y * row_step + i].
  int64_t row_step = 1;
  float* out = nullptr;
  int64_t out_rows = 0, out_width = 0;
};
using Window = WindowOn<float>;

/// out[y][x][c] = activation(bias[c] + sum over i, j of in(y, x; i, j)[c] * taps[i][j][c])
struct Depthwise {
  static constexpr int max_rows = 48;
  Window window{};  // Of at most `max_rows` rows.
  /// For each vector of channels, the bias and then the taps. The last vector ends at the last channel.
  const float* filter = nullptr;
  const float* zeros = nullptr;  // One pixel of them.
  Activation activation{};
};

/// A row of 6x6 input tiles, or of 4x4 output tiles, of Winograd's F(4x4, 3x3). Element e of tile t is at
/// transformed[e * element_step + t * tile_step].
struct WinogradRow {
  float* rows[6] = {};  // Null if outside the map.
  int64_t width = 0, pixel_step = 0, channels = 0;
  int64_t first_x = 0, tiles = 0;
  float* transformed = nullptr;
  int64_t element_step = 0, tile_step = 0;
  // For output tiles:
  const float* bias = nullptr;
  const float* addends[4] = {};
  Activation activation{};
};

/// Where one output pixel of a resize reads: low + (high - low) * weight.
struct Tap {
  int32_t low = 0, high = 0;
  float weight = 0;
};

/// With u = a[p][c] - a_centre[c], adds u to sums[c] and u * (b[p][c] - b_centre[c]) to products[c].
struct Moments {
  const float *a = nullptr, *a_centre = nullptr, *b = nullptr, *b_centre = nullptr;
  int64_t pixels = 0, channels = 0;
  float *sums = nullptr, *products = nullptr;
};

/// out[p][c] = (x[p][c] - centre[c]) * scale[c] + shift[c] + g[p][c] * g_scale[c], where `g` is optional.
/// `out` may be `g`.
struct Rescaling {
  const float *x = nullptr, *centre = nullptr, *scale = nullptr, *shift = nullptr;
  const float *g = nullptr, *g_scale = nullptr;
  int64_t pixels = 0, channels = 0;
  float* out = nullptr;
};

/// Some terms of a sparse product, for `vectors` of pixels. `rows` has a row of pixels for each term, and
/// `sums` one for each column; both are as far apart as a row of the widest tile is long.
struct SparseTiles {
  const float* rows = nullptr;
  int vectors = 0, block = 1;
  /// A list is its first column and its length, then for each term where its row starts and `block` weights.
  /// The integers are int32.
  const float *lists = nullptr, *end = nullptr;
  /// If given, the sums start from this.
  const float* bias = nullptr;
  float* sums = nullptr;
};

struct Coding;
struct Dots;

struct Kernels {
  const char* name;
  int lanes;
  /// The most vectors in a panel, and for each number of them the pixels in a tile.
  int max_vectors;
  int tile_pixels[5];
  /// Likewise for crossed products.
  int crossed_pixels[5];

  void (*product)(const Tiles& tiles);
  /// These four are null where there are too few registers. The first adds each row's sum of squares to
  /// `sums`.
  void (*add_row_squares)(const float* panel, int rows, int vectors, float* sums);
  /// Multiplies the rows by `factors`, scales the columns to unit size, and appends two rows: the columns'
  /// former sizes, and their sums of uv.
  /// It adds to `substantial`, for each row, how many of its weights are not negligible beside their columns,
  /// and returns how many columns are not all zero.
  int (*normalize_crossed)(float* panel, int steps, int vectors, const float* factors, float* substantial);
  void (*prepare_crossed)(const crossed::Rows& rows);
  void (*crossed_product)(const crossed::Tiles& tiles);
  /// out[j * out_step + i] = in[i * in_step + j] * scales[i], for i below `rows`; `scales` is optional.
  void (*transpose)(const void* in, int64_t in_step, int64_t rows, int64_t columns, const float* scales,
                    float* out, int64_t out_step);

  void (*depthwise)(const Depthwise& depthwise);
  /// The largest of the cells inside the map, or their sum times row_factors[y] * column_factors[x].
  void (*pool)(const Window& window, const float* row_factors, const float* column_factors);
  void (*winograd_input)(const WinogradRow& row);
  void (*winograd_output)(const WinogradRow& row);
  /// One element of `count` filters' transforms, from the address of each of their nine taps. Null where
  /// Winograd's transform must not be used.
  void (*winograd_filter)(const float* const* taps, int64_t count, int element, float* out);

  void (*pass)(const Pass& pass);
  /// out[x] is `in` sampled at taps[x], for pixels of `channels`.
  void (*resample)(const float* in, const Tap* taps, int64_t pixels, int64_t channels, float* out);
  /// out = low + (high - low) * weight
  void (*blend)(const float* low, const float* high, float weight, int64_t count, float* out);
  /// out[p * out_step + c] = in[p * in_step + c]
  void (*copy_pixels)(const float* in, int64_t in_step, int64_t pixels, int64_t channels, float* out,
                      int64_t out_step);
  /// out[c] = factor * sum over p of in[p][c]
  void (*sum_pixels)(const float* in, int64_t pixels, int64_t channels, float factor, float* out);

  /// out[c] += sum over p of a[p * a_step + c] * b[p][c]
  void (*dot_pixels)(const float* a, int64_t a_step, const float* b, int64_t pixels, int64_t channels,
                     float* out);
  /// out[p] = the largest of in[p], or else its sum times `factor`.
  void (*fold_channels)(const float* in, int64_t pixels, int64_t channels, bool largest, float factor,
                        float* out);

  /// out = softmax(in * factor), for each row. `out` may be `in`.
  void (*softmax)(const float* in, int64_t rows, int64_t count, float factor, float* out);
  /// `scale` and `bias` are optional.
  void (*layer_norm)(const float* in, int64_t rows, int64_t count, const float* scale, const float* bias,
                     float epsilon, float* out);
  /// The first place of the largest element, or of a NaN at the front.
  int64_t (*arg_max)(const float* in, int64_t count);
  /// The sum of exp(in - shift).
  float (*sum_exp)(const float* in, int64_t count, float shift);
  /// For each x below `count`, the first c where the blend of low[c][x] and high[c][x] is largest. NaNs are
  /// passed over.
  void (*blend_arg_max)(const float* low, const float* high, float weight, int64_t channels, int64_t count,
                        int32_t* out);

  void (*add_moments)(const Moments& moments);
  void (*rescale)(const Rescaling& rescaling);
  /// out = operand * f'(in), all dense, for the functions from clamp to sigmoid, and tanh. For sigmoid and
  /// tanh, `in` is the function's result. `out` may be `operand`.
  void (*activation_gradient)(const Pass& pass);

  /// Products of integers, and of 16-bit floats. The last two are null where the CPU has no such arithmetic.
  const Dots *integers, *bfloats, *halves;
  /// Between dense floats and dense bytes.
  void (*encode)(const float* in, int64_t pixels, int64_t channels, const Coding& coding, uint8_t* out);
  void (*decode)(const uint8_t* in, int64_t pixels, int64_t channels, const Coding& coding, float* out);
  /// From up to four planes to pixels of four bytes, the spare ones 0.
  void (*encode_planes)(const float* in, int64_t plane_step, int planes, int64_t pixels, const Coding& coding,
                        uint8_t* out);
  /// As QuantizeRows does, with 128 for a zero. Returns the step.
  float (*encode_row)(const float* in, int64_t count, uint8_t* out);

  /// The most vectors of pixels in a sparse tile, for blocks of one column and of two.
  int sparse_vectors[2];
  void (*sparse_product)(const SparseTiles& tiles);

  /// Does `rounds` of independent multiply-adds, and returns how many operations that was.
  double (*spin_arithmetic)(int64_t rounds);
};

}  // namespace sampan::kernels
