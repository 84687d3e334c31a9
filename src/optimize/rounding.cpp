#include "optimize/rounding.h"

#include <algorithm>
#include <cmath>

#include "kernels/matmul.h"

namespace sampan::optimize {
namespace {

// Neighbouring taps of one channel are the terms most alike, so larger blocks cost more and gain little.
constexpr int64_t largest_block = 128;

/// For the `size` terms from `first` on, each divided by its entry in `scales`: the lower Cholesky factor of
/// their covariances, with each column divided by its diagonal entry. Nothing, if there is no such factor.
std::vector<float> shares_of_error(const Moments& moments, int64_t first, int64_t size, const float* scales) {
  std::vector<double> m(size * size);
  double trace = 0;
  for (int64_t i = 0; i < size; ++i) {
    for (int64_t j = 0; j <= i; ++j)
      m[i * size + j] = moments.covariance(first, i, j) / scales[i] / scales[j];
    trace += m[i * size + i];
  }
  // Damping keeps errors out of the directions that the samples happened not to explore.
  const double doubt = 2.0 * static_cast<double>(size) / static_cast<double>(moments.rows());
  const double least = (0.01 + doubt) * trace / static_cast<double>(size);
  std::vector<float> shares(size * size);
  for (int64_t i = 0; i < size; ++i) {
    double* row = &m[i * size];
    row[i] += least;
    for (int64_t j = 0; j <= i; ++j) {
      const double* above = &m[j * size];
      double sum = row[j];
      for (int64_t k = 0; k < j; ++k) sum -= row[k] * above[k];
      if (j == i && !(sum > 0 && std::isfinite(sum))) return {};
      row[j] = j == i ? std::sqrt(sum) : sum / above[j];
      if (j < i) shares[i * size + j] = static_cast<float>(row[j] / above[j]);
    }
  }
  return shares;
}

float nearest_level(float value, float low, float high) {
  constexpr float shift = 0x1.8p23f;  // Adding this leaves no bits for a fraction.
  return std::isnan(value) ? 0 : std::clamp(value, low, high) + shift - shift;
}

/// One output's weights. AVX2 multiplies bytes in pairs and saturates their sum, so it has a quick form that
/// is exact only if the weights of channels 2k and 2k + 1 add up to no more than 128. That costs a third of a
/// bit.
struct Row {
  std::vector<float> exact, rounded;
  /// For each term, the later one that it pairs with, or -1.
  std::vector<int64_t> partners;

  explicit Row(const Layer& layer) : exact(layer.terms()), rounded(exact), partners(exact.size(), -1) {
    const int64_t taps = layer.taps();
    for (int64_t k = 0; k + taps < layer.terms(); ++k) partners[k] = k / taps % 2 == 0 ? k + taps : -1;
  }

  /// Divides `exact` by the least step that will do, and returns that.
  float normalize() {
    float largest = 0, largest_pair = 0;
    for (size_t k = 0; k < exact.size(); ++k) {
      largest = std::max(largest, std::abs(exact[k]));
      if (partners[k] >= 0) largest_pair = std::max(largest_pair, std::abs(exact[k] + exact[partners[k]]));
    }
    const float step = std::max({largest / 127, largest_pair / 128, 1e-30f});
    for (float& weight : exact) weight /= step;
    rounded = exact;
    return step;
  }

  /// With covariances L * L^T, errors e add |L^T e|^2 to the output's variance. Entry k of L^T e holds only
  /// the errors from k on, so going from the last weight to the first, each can bring its own entry near
  /// zero. The terms after this block are rounded already.
  void round_block(int64_t first, int64_t size, const std::vector<float>& shares) {
    float* __restrict targets = &rounded[first];
    for (int64_t j = size; j-- > 0;) {
      const int64_t partner = partners[first + j];
      const float taken = partner < 0 ? 0 : targets[partner - first];
      targets[j] = nearest_level(targets[j], std::max(-127.f, -128 - taken), std::min(127.f, 128 - taken));
      if (shares.empty()) continue;
      const float error = targets[j] - exact[first + j];
      const float* __restrict row = &shares[j * size];
      for (int64_t k = 0; k < j; ++k) targets[k] -= row[k] * error;
    }
  }
};

}  // namespace

Moments::Moments(const Layer& layer)
    : layer_(&layer),
      block_(std::min(layer.terms(), layer.taps() > largest_block
                                         ? largest_block
                                         : largest_block / layer.taps() * layer.taps())),
      products_(layer.groups() * layer.terms() * block_),
      sums_(layer.groups() * layer.terms()) {}

/// A matrix with the terms of one output place in each row.
std::vector<float> Moments::draw(const Tensor& x, int64_t rows) {
  const Layer& layer = *layer_;
  const int64_t channels = x.shape().back(), width = std::ssize(sums_);
  const Shape in = layer.conv ? x.shape() : Shape{x.count() / channels, 1, 1, channels};
  const int64_t high = layer.conv ? layer.filter.shape()[2] : 1, wide = layer.taps() / high;
  const Stepping down = layer.conv ? layer.conv->window[0].resolved(in[1], high) : Stepping{},
                 across = layer.conv ? layer.conv->window[1].resolved(in[2], wide) : Stepping{};
  const int64_t lines = down.outputs(in[1], high), columns = across.outputs(in[2], wide);
  const int64_t places = in[0] * lines * columns;
  rows = std::min(rows, places);
  std::vector<float> drawn(rows * width);
  for (int64_t row = 0; row < rows; ++row) {
    const int64_t place = places * row / rows + static_cast<int64_t>(random_()) % (places / rows);
    for (int64_t tap = 0; tap < high * wide; ++tap) {
      const int64_t y = place / columns % lines * down.stride - down.before + tap / wide * down.dilation,
                    z = place % columns * across.stride - across.before + tap % wide * across.dilation;
      if (y < 0 || y >= in[1] || z < 0 || z >= in[2]) continue;
      const float* pixel = x.data<float>() + ((place / columns / lines * in[1] + y) * in[2] + z) * channels;
      float* terms = &drawn[row * width + tap];
      for (int64_t c = 0; c < channels; ++c) terms[c * high * wide] = pixel[c];
    }
  }
  return drawn;
}

void Moments::add(const Tensor& x, int64_t rows, Context& context) {
  std::vector<float> drawn = draw(x, rows);
  if (drawn.empty()) return;
  const int64_t width = std::ssize(sums_), terms = layer_->terms();
  rows = std::ssize(drawn) / width;
  if (rows_ == 0) origin_.assign(drawn.begin() + rows / 2 * width, drawn.begin() + (rows / 2 + 1) * width);
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t i = 0; i < width; ++i) sums_[i] += drawn[row * width + i] -= origin_[i];
  }
  for (int64_t first = 0; first < width;) {
    const int64_t size = std::min(block_, terms - first % terms);
    kernels::multiply(context.kernels(),
                      {.m = size,
                       .k = rows,
                       .n = size,
                       .a = {&drawn[first], 1, width},
                       .b = {&drawn[first], width, 1},
                       .c = &products_[first * block_],
                       .c_row = block_,
                       .accumulate = true},
                      context.scratch(kernels::multiply_scratch));
    first += size;
  }
  rows_ += rows;
}

bool Moments::is_usable() const {
  return rows_ > 0 && std::ranges::all_of(sums_, [](double sum) { return std::isfinite(sum); });
}

double Moments::covariance(int64_t first, int64_t i, int64_t j) const {
  const auto rows = static_cast<double>(rows_);
  return (products_[(first + i) * block_ + j] - sums_[first + i] * sums_[first + j] / rows) / rows;
}

Rounded round_weights(const Layer& layer, std::span<const float> input_steps, const Moments* moments) {
  if (moments && !moments->is_usable()) moments = nullptr;
  const int64_t outputs = layer.outputs(), terms = layer.terms(), in_group = outputs / layer.groups();
  const int64_t block = moments ? moments->block() : terms;
  const Tensor weights = layer.by_output(layer.filter).clone(), integers(DType::i8, weights.shape());
  Rounded result{Tensor(DType::i8, layer.filter.shape()), std::vector<float>(outputs),
                 Tensor(DType::f32, layer.filter.shape()), std::vector<float>(outputs)};
  std::vector<float> scales(terms, 1);
  Row output(layer);
  std::vector<std::vector<float>> shares(ceil_div(terms, block));
  for (int64_t o = 0; o < outputs; ++o) {
    const int64_t first = o / in_group * terms;
    if (o % in_group == 0) {
      for (int64_t k = 0; k < terms && !input_steps.empty(); ++k)
        scales[k] = input_steps[(first + k) / layer.taps()];
      for (int64_t k = 0; k < terms && moments; k += block)
        shares[k / block] = shares_of_error(*moments, first + k, std::min(block, terms - k), &scales[k]);
    }
    float* row = weights.data<float>() + o * terms;
    for (int64_t k = 0; k < terms; ++k) output.exact[k] = row[k] * scales[k];
    const float step = result.steps[o] = output.normalize();
    for (int64_t b = std::ssize(shares); b-- > 0;)
      output.round_block(b * block, std::min(block, terms - b * block), shares[b]);
    int8_t* levels = integers.data<int8_t>() + o * terms;
    double drift = 0;
    for (int64_t k = 0; k < terms; ++k) {
      levels[k] = static_cast<int8_t>(output.rounded[k]);
      row[k] = (output.rounded[k] - output.exact[k]) * step / scales[k];
      if (moments) drift += row[k] * moments->mean(first + k);
    }
    result.correction[o] = static_cast<float>(-drift);
  }
  copy_elements(integers, layer.by_output(result.integers));
  copy_elements(weights, layer.by_output(result.error));
  return result;
}

}  // namespace sampan::optimize
