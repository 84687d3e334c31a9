#include "optimize/ranges.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace sampan::optimize {
namespace {

constexpr double levels = 255;
constexpr float infinity = std::numeric_limits<float>::infinity();

/// Keeps `peaks` in falling order, and drops the least.
template <size_t size>
void insert(std::array<float, size>& peaks, float value) {
  for (float& peak : peaks) {
    if (value > peak) std::swap(value, peak);
  }
}

}  // namespace

void Extremes::add(const Tensor& x) {
  if (x.count() == 0) return;
  const int64_t channels = x.shape().back(), rows = x.count() / channels;
  if (blocks_ == 0) {
    Peaks none;
    none.fill(-infinity);
    highs_.assign(channels, none);
    lows_ = highs_;
    importance_.resize(channels);
  }
  require(channels == std::ssize(highs_), "it gives {} channels here, and {} for an earlier sample", channels,
          highs_.size());
  const int64_t blocks = std::min<int64_t>(rows, blocks_in_sample);
  for (int64_t block = 0; block < blocks; ++block) {
    std::vector<float> highs(channels, -infinity), lows(channels, infinity);
    float* __restrict high = highs.data(), * __restrict low = lows.data();
    for (int64_t row = rows * block / blocks; row < rows * (block + 1) / blocks; ++row) {
      const float* values = x.data<float>() + row * channels;
      for (int64_t c = 0; c < channels; ++c) {
        high[c] = high[c] > values[c] ? high[c] : values[c];
        low[c] = low[c] < values[c] ? low[c] : values[c];
      }
    }
    for (int64_t c = 0; c < channels; ++c) {
      insert(highs_[c], high[c]);
      insert(lows_[c], -low[c]);
    }
  }
  rows_ += rows;
  blocks_ += blocks;
}

void Extremes::add_gradient(const Tensor& gradient) {
  const int64_t channels = std::ssize(importance_), count = gradient.count();
  if (channels == 0) return;
  const float* g = gradient.data<float>();
  std::vector<double> sums(channels);
  for (int64_t i = 0; i < count; i += channels) {
    for (int64_t c = 0; c < channels; ++c) sums[c] += double{g[i + c]} * g[i + c];
  }
  // Each sample counts alike, however steep it is.
  const double total = std::accumulate(sums.begin(), sums.end(), 0.0);
  for (int64_t c = 0; c < channels && std::isnormal(total); ++c) importance_[c] += sums[c] / total;
}

// Above the last of n peaks, at u, the tail is taken to fall off as exp(-(x - u) / t), where t is the others'
// mean excess. A bound at b then clips n * exp(-(b - u) / t) peaks, by 2 t^2 each in the square, and rounding
// costs span^2 / (12 * 255^2) for each row. The sum is least at the b below. With many rows that clips the
// highest peaks; with few it leaves room above them.
std::vector<double> Extremes::bounds(const std::vector<Peaks>& side, const std::vector<Peaks>& other) const {
  // A peak takes in its neighbours, whose errors add up, and it tends to matter more than the rest.
  constexpr double weight_of_peak = 30;
  const int n = static_cast<int>(std::clamp<int64_t>(blocks_ / 2, least_blocks, kept));

  // Where several channels end at one number, an activation function allows no more.
  float wall = -infinity, floor = -infinity;
  for (size_t c = 0; c < side.size(); ++c) {
    wall = std::max(wall, side[c][0]);
    floor = std::max(floor, other[c][0]);
  }
  const auto is_at_wall = [&](const Peaks& peaks) { return wall - peaks[1] <= 1e-5 * (wall + floor); };
  const bool has_wall = std::ranges::count_if(side, is_at_wall) >= std::min<int64_t>(2, std::ssize(side));

  std::vector<double> result;
  for (size_t c = 0; c < side.size(); ++c) {
    const Peaks& peaks = side[c];
    const double top = peaks[0], span = top + other[c][0], last = peaks[n - 1];
    const double tail = std::accumulate(peaks.begin(), peaks.begin() + n - 1, 0.0) / (n - 1) - last;
    double bound = top;
    if (tail > 0 && span > 0) {
      const double odds =
          weight_of_peak * n * tail * 12 * levels * levels / (static_cast<double>(rows_) * span);
      bound = std::clamp(last + tail * std::log(odds), top - span / 10, top + span);
    }
    result.push_back(has_wall ? std::min<double>(bound, wall) : bound);
  }
  return result;
}

std::vector<float> Extremes::divisors() const {
  if (!is_enough()) return {};
  std::vector<float> sizes(highs_.size());
  for (size_t c = 0; c < sizes.size(); ++c) sizes[c] = std::max(highs_[c][1], lows_[c][1]);
  std::vector<float> sorted = sizes;
  std::ranges::sort(sorted);
  const float usual = sorted[sorted.size() * 3 / 4];
  if (!std::isnormal(usual) || !std::isfinite(sorted.back() / usual) || sorted.back() < 2 * usual) return {};
  for (float& size : sizes) size = std::sqrt(std::max(1.f, size / usual));
  return sizes;
}

Grid Extremes::grid(bool with_zero) const {
  const std::vector<double> above = bounds(highs_, lows_), below = bounds(lows_, highs_);
  const size_t channels = above.size();
  double noise = 0, widest = 0, up = 0, down = 0;
  for (size_t c = 0; c < channels; ++c) {
    const double span = above[c] + below[c];
    noise += importance_[c] * span * span / static_cast<double>(channels);
    widest = std::max(widest, span);
    up += highs_[c][0] - highs_[c][least_blocks - 1];
    down += lows_[c][0] - lows_[c][least_blocks - 1];
  }
  Grid grid;
  for (size_t c = 0; c < channels; ++c) {
    double low = -below[c], high = above[c];
    // A channel that the samples hardly stirred may wake for other inputs. It gets all the room that it can
    // have while its rounding does less harm than an average channel's, on the side where the others vary.
    constexpr double share_of_average = 0.4;
    const double free = importance_[c] > 0
                            ? std::min(widest, std::sqrt(share_of_average * noise / importance_[c]))
                        : noise > 0 ? widest
                                    : widest / 8;
    const double more = std::max(0.0, free - (high - low)), upwards = up + down > 0 ? up / (up + down) : 0.5;
    high += more * upwards;
    low -= more * (1 - upwards);
    if (with_zero) {
      low = std::min(low, 0.0);
      high = std::max(high, 0.0);
    }
    // A zero far beyond the levels would drown them in float32's own rounding.
    const double step = std::max({(high - low) / levels, std::abs(low) / 8192, 1e-20});
    const bool is_usable = step < 1e30;
    grid.steps.push_back(is_usable ? static_cast<float>(step) : 1);
    grid.zeros.push_back(is_usable ? static_cast<float>(-128 - std::nearbyint(low / step)) : 0);
  }
  return grid;
}

}  // namespace sampan::optimize
