// The entries of the table of kernels, which kernels.h describes.
#pragma once

#include "kernels/simd/vector.h"

namespace sampan::kernels::SAMPAN_ISA {

// A tile's sums, one row of its panel and one broadcast must fit in the registers. A lone vector would take
// more pixels, but each pixel needs a general register for its address.
constexpr int max_vectors = registers == 32 ? 4 : 3;
constexpr int tile_pixels(int vectors) {
#if defined(__ARM_FEATURE_SVE)
  return vectors == 4 ? 6 : 7;  // Each pixel takes one of the eight registers that can give a lane.
#elif defined(__aarch64__)
  return vectors == 4 ? 6 : vectors == 3 ? 7 : 8;  // On Arm each pixel takes a vector register too.
#elif defined(__arm__)
  return vectors == 1 ? 6 : vectors == 2 ? 5 : 4;
#else
  if (registers == 32) return vectors == 1 ? 10 : vectors == 4 ? 6 : 8;
  return vectors == 1 ? 8 : vectors == 2 ? 6 : 4;
#endif
}

// With 16 registers a crossed tile is so small that its loads cancel the gain.
constexpr bool has_crossed = lanes == 16;
constexpr int crossed_pixels(int vectors) { return vectors == 4 ? 5 : vectors == 3 ? 7 : 8; }

void product(const Tiles& tiles);
void add_row_squares(const float* panel, int rows, int vectors, float* sums);
int normalize_crossed(float* panel, int steps, int vectors, const float* factors, float* substantial);
void prepare_crossed(const crossed::Rows& rows);
void crossed_product(const crossed::Tiles& tiles);
void transpose(const void* in, int64_t in_step, int64_t rows, int64_t columns, const float* scales,
               float* out, int64_t out_step);

void depthwise(const Depthwise& depthwise);
void pool(const Window& window, const float* row_factors, const float* column_factors);
void winograd_input(const WinogradRow& row);
void winograd_output(const WinogradRow& row);
void winograd_filter(const float* const* taps, int64_t count, int element, float* out);

void pass(const Pass& pass);
void resample(const float* in, const Tap* taps, int64_t pixels, int64_t channels, float* out);
void blend(const float* low, const float* high, float weight, int64_t count, float* out);
void copy_pixels(const float* in, int64_t in_step, int64_t pixels, int64_t channels, float* out,
                 int64_t out_step);
void sum_pixels(const float* in, int64_t pixels, int64_t channels, float factor, float* out);

void dot_pixels(const float* a, int64_t a_step, const float* b, int64_t pixels, int64_t channels, float* out);
void fold_channels(const float* in, int64_t pixels, int64_t channels, bool largest, float factor, float* out);
void softmax(const float* in, int64_t rows, int64_t count, float factor, float* out);
void layer_norm(const float* in, int64_t rows, int64_t count, const float* scale, const float* bias,
                float epsilon, float* out);
int64_t arg_max(const float* in, int64_t count);
float sum_exp(const float* in, int64_t count, float shift);
void blend_arg_max(const float* low, const float* high, float weight, int64_t channels, int64_t count,
                   int32_t* out);

void add_moments(const Moments& moments);
void rescale(const Rescaling& rescaling);
void activation_gradient(const Pass& pass);

extern const Dots integers;
void encode(const float* in, int64_t pixels, int64_t channels, const Coding& coding, uint8_t* out);
void decode(const uint8_t* in, int64_t pixels, int64_t channels, const Coding& coding, float* out);
void encode_planes(const float* in, int64_t plane_step, int planes, int64_t pixels, const Coding& coding,
                   uint8_t* out);
float encode_row(const float* in, int64_t count, uint8_t* out);

/// Wide tiles spread the cost of each weight, but past 64 pixels too few terms fit in the first-level cache.
constexpr int sparse_vectors(int block) { return lanes == 16 ? 4 : block == 1 || registers == 32 ? 8 : 6; }
void sparse_product(const SparseTiles& tiles);

double spin_arithmetic(int64_t rounds);

}  // namespace sampan::kernels::SAMPAN_ISA
