#include "vision/filter.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "vision/resize.h"

namespace sampan::vision {
namespace {

/// Both libraries sum in 22 bits of fixed point. OpenCV spends half on each axis; Pillow all, and rounds to
/// bytes in between.
constexpr int sum_bits = 22, opencv_one = 1 << (sum_bits / 2);

/// Output i is the sum of the `taps` inputs from `first[i]` on, times the weights from `i * taps` on.
struct Filter {
  Filter(int from, int to, int wanted_taps)
      : taps(std::min(from, wanted_taps)), first(to), weights(static_cast<size_t>(to) * taps), from_(from) {}

  /// The places of an output must rise from `start` by less than the wanted taps. The ends are repeated.
  void add(int output, int start, int place, int weight) {
    first[output] = std::clamp(start, 0, from_ - taps);
    weights[static_cast<size_t>(output) * taps + std::clamp(place, 0, from_ - 1) - first[output]] += weight;
  }
  const int32_t* weights_of(int output) const { return &weights[static_cast<size_t>(output) * taps]; }

  int taps;
  std::vector<int> first;
  std::vector<int32_t> weights;

 private:
  int from_;
};

/// Keys' cubic at a distance of `t` pixels.
double cubic(double t, double a) {
  if (t < 1) return ((a + 2) * t - (a + 3)) * t * t + 1;
  return t < 2 ? (((t - 5) * t + 8) * t - 4) * a : 0;
}

Filter nearest_filter(int from, int to) {
  Filter filter(from, to, 1);
  filter.first = nearest_places(from, to);
  std::fill(filter.weights.begin(), filter.weights.end(), opencv_one);
  return filter;
}

Filter cubic_filter(int from, int to) {
  Filter filter(from, to, 4);
  for (int i = 0; i < to; ++i) {
    const double centre = (i + 0.5) * from / to - 0.5;
    const int start = static_cast<int>(std::floor(centre)) - 1;
    for (int place = start; place < start + 4; ++place) {
      const double weight = cubic(std::abs(place - centre), -0.75);
      filter.add(i, start, place, static_cast<int>(std::lrint(weight * opencv_one)));
    }
  }
  return filter;
}

Filter pillow_filter(int from, int to, bool is_cubic) {
  constexpr int most_shrinking = 4096;
  const double step = static_cast<double>(from) / to, widening = std::max(step, 1.);
  require(step <= most_shrinking, "a side of {} pixels is too long to be shrunk to {}", from, to);
  const double reach = (is_cubic ? 2 : 1) * widening;
  Filter filter(from, to, 2 * static_cast<int>(std::ceil(reach)) + 1);
  for (int i = 0; i < to; ++i) {
    const double centre = (i + 0.5) * step;
    const auto share = [&](int place) {
      const double t = std::abs((place - centre + 0.5) * (1 / widening));
      return is_cubic ? cubic(t, -0.5) : std::max(0., 1 - t);
    };
    const int start = std::max(0, static_cast<int>(std::lround(centre - reach)));
    const int end = std::min(from, static_cast<int>(std::lround(centre + reach)));
    double total = 0;
    for (int place = start; place < end; ++place) total += share(place);
    for (int place = start; place < end; ++place) {
      filter.add(i, start, place, static_cast<int>(std::lround(share(place) / total * (1 << sum_bits))));
    }
  }
  return filter;
}

uint8_t to_byte(int32_t sum) {
  return static_cast<uint8_t>(std::clamp((sum + (1 << (sum_bits - 1))) >> sum_bits, 0, 255));
}

void filter_row(const uint8_t* pixels, const Filter& filter, bool to_bytes, int32_t* out) {
  const int taps = filter.taps;
  const int32_t* weight = filter.weights.data();
  for (const int first : filter.first) {
    const uint8_t* pixel = pixels + static_cast<size_t>(first) * channels;
    int32_t sums[channels] = {};
    for (int tap = 0; tap < taps; ++tap, ++weight) {
      for (int32_t& sum : sums) sum += *pixel++ * *weight;
    }
    for (const int32_t sum : sums) *out++ = to_bytes ? to_byte(sum) : sum;
  }
}

}  // namespace

std::vector<int> nearest_places(int from, int to) {
  const double step = 1 / (static_cast<double>(to) / from);
  std::vector<int> places(to);
  for (int i = 0; i < to; ++i) places[i] = std::min(static_cast<int>(i * step), from - 1);
  return places;
}

Image resized(const Image& image, Size size, Interpolation how, ThreadPool* pool) {
  if (size == image.size()) return image;
  if (how == Interpolation::linear) return resized(image, size, pool);
  Image result(size, image.format());
  const bool is_pillow = how >= Interpolation::pillow_linear;
  const auto filter = [&](int from, int to) {
    if (is_pillow) return pillow_filter(from, to, how == Interpolation::pillow_cubic);
    return how == Interpolation::cubic ? cubic_filter(from, to) : nearest_filter(from, to);
  };
  const Filter across = filter(image.width(), size.width), down = filter(image.height(), size.height);
  const size_t length = static_cast<size_t>(size.width) * channels;
  for_each_band(size, pool, [&](int begin, int end) {
    // Source row y, filtered along x, stays in slot y % taps for the output rows that share it.
    std::vector<int32_t> slots(length * down.taps), sums(length);
    std::vector<int> held(down.taps, -1);
    for (int y = begin; y < end; ++y) {
      std::fill(sums.begin(), sums.end(), 0);
      for (int tap = 0; tap < down.taps; ++tap) {
        const int source = down.first[y] + tap, slot = source % down.taps;
        int32_t* row = &slots[slot * length];
        if (held[slot] != source) filter_row(image.at(0, source), across, is_pillow, row);
        held[slot] = source;
        const int32_t weight = down.weights_of(y)[tap];
        for (size_t i = 0; i < length; ++i) sums[i] += row[i] * weight;
      }
      std::transform(sums.begin(), sums.end(), result.writable_at(0, y), to_byte);
    }
  });
  return result;
}

}  // namespace sampan::vision
