#include "vision/filter.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/error.h"
#include "vision/resize.h"

namespace sampan::vision {
namespace {

/// Both libraries sum in 22 bits of fixed point. OpenCV spends half on each axis; Pillow all, and rounds to
/// bytes in between. Areas go Pillow's way, since they have many small weights.
constexpr int sum_bits = 22, opencv_one = 1 << (sum_bits / 2), pillow_one = 1 << sum_bits;

/// Output i is the sum of the `taps` inputs from `first[i]` on, times the weights from `i * taps` on.
struct Filter {
  Filter(int from, int to, int wanted_taps)
      : taps(std::min(from, wanted_taps)), first(to), weights(static_cast<size_t>(to) * taps), from_(from) {}

  /// Makes `output` of the places from `start` up to `end`, which are no more than the wanted taps. Their
  /// shares are scaled to add up to `one`. The picture's ends are repeated.
  void set(int output, int start, int end, int one, FunctionRef<double(int place)> share) {
    first[output] = std::clamp(start, 0, from_ - taps);
    double total = 0;
    for (int place = start; place < end; ++place) total += share(place);
    for (int place = start; place < end; ++place) {
      const int tap = std::clamp(std::clamp(place, 0, from_ - 1) - first[output], 0, taps - 1);
      weights[static_cast<size_t>(output) * taps + tap] +=
          static_cast<int>(std::lround(share(place) / total * one));
    }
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

/// A sinc in a window that reaches `lobes` pixels each way.
double lanczos(double t, int lobes) {
  const double angle = std::numbers::pi * t;
  return t == 0 ? 1 : lobes * std::sin(angle) * std::sin(angle / lobes) / (angle * angle);
}

Filter nearest_filter(int from, int to, double step, bool is_pillow) {
  Filter filter(from, to, 1);
  // Pillow adds its steps up, and their rounding with them.
  double centre = step / 2;
  for (int i = 0; i < to; ++i, centre += step) {
    filter.first[i] = std::min(static_cast<int>(is_pillow ? centre : i * step), from - 1);
  }
  std::ranges::fill(filter.weights, is_pillow ? pillow_one : opencv_one);
  return filter;
}

/// Keys' cubic over 4 pixels, or Lanczos' window over 8.
Filter opencv_filter(int from, int to, double step, bool is_cubic) {
  const int taps = is_cubic ? 4 : 8;
  Filter filter(from, to, taps);
  for (int i = 0; i < to; ++i) {
    const double centre = (i + 0.5) * step - 0.5;
    const int start = static_cast<int>(std::floor(centre)) + 1 - taps / 2;
    filter.set(i, start, start + taps, opencv_one, [&](int place) {
      return is_cubic ? cubic(std::abs(place - centre), -0.75) : lanczos(place - centre, 4);
    });
  }
  return filter;
}

void check_shrinking(int from, int to) {
  // A band of rows holds this many source rows at once.
  constexpr int most_shrinking = 4096;
  require(from / to < most_shrinking, "a side of {} pixels is too long to be shrunk to {}", from, to);
}

/// Each source pixel counts by how much of it the output covers. If either side of the picture grows, OpenCV
/// takes only two pixels along both.
Filter area_filter(int from, int to, double step, bool grows) {
  check_shrinking(from, to);
  Filter filter(from, to, grows ? 2 : static_cast<int>(std::ceil(step)) + 1);
  for (int i = 0; i < to; ++i) {
    const double begin = i * step, end = begin + step;
    const int start = static_cast<int>(begin);
    // In float32, as OpenCV has it, so that what is all but 1 becomes 0.
    const double second = std::fmod(std::max(0.f, static_cast<float>(i + 1 - (start + 1) / step)), 1.f);
    filter.set(i, start, grows ? start + 2 : static_cast<int>(std::ceil(end)), pillow_one, [&](int place) {
      if (grows) return place == start ? 1 - second : second;
      return std::min(end, place + 1.) - std::max(begin, 1. * place);
    });
  }
  return filter;
}

/// How much a pixel counts that lies `t` from the centre and within the filter's reach.
double pillow_share(Interpolation how, double t) {
  const double distance = std::abs(t), angle = std::numbers::pi * t;
  switch (how) {
    case Interpolation::pillow_box: return t > -0.5 && t <= 0.5 ? 1 : 0;
    case Interpolation::pillow_linear: return std::max(0., 1 - distance);
    case Interpolation::pillow_cubic: return cubic(distance, -0.5);
    case Interpolation::pillow_lanczos: return distance < 3 ? lanczos(t, 3) : 0;
    default:
      return t == 0 ? 1 : distance < 1 ? std::sin(angle) / angle * (0.54f + 0.46f * std::cos(angle)) : 0;
  }
}

Filter pillow_filter(int from, int to, Interpolation how) {
  using enum Interpolation;
  const double step = static_cast<double>(from) / to, widening = std::max(step, 1.);
  if (how == pillow_nearest) return nearest_filter(from, to, step, true);
  check_shrinking(from, to);
  const double reach = (how == pillow_box       ? 0.5
                        : how == pillow_cubic   ? 2
                        : how == pillow_lanczos ? 3
                                                : 1) *
                       widening;
  Filter filter(from, to, 2 * static_cast<int>(std::ceil(reach)) + 1);
  for (int i = 0; i < to; ++i) {
    const double centre = (i + 0.5) * step;
    const auto share = [&](int place) { return pillow_share(how, (place - centre + 0.5) * (1 / widening)); };
    const int start = std::max(0, static_cast<int>(std::lround(centre - reach)));
    const int end = std::min(from, static_cast<int>(std::lround(centre + reach)));
    filter.set(i, start, end, pillow_one, share);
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

Image resized(const Image& image, Size size, Interpolation how, ThreadPool* pool, double factor) {
  if (size == image.size()) return image;
  if (how == Interpolation::linear) return resized(image, size, pool, factor);
  Image result(size, image.format());
  const bool is_pillow = how >= Interpolation::pillow_nearest, is_area = how == Interpolation::area;
  const auto filter = [&](int from, int to) {
    if (is_pillow) return pillow_filter(from, to, how);
    const double step = resize_step(from, to, factor);
    if (is_area)
      return area_filter(from, to, step, size.width > image.width() || size.height > image.height());
    if (how == Interpolation::nearest) return nearest_filter(from, to, step, false);
    return opencv_filter(from, to, step, how == Interpolation::cubic);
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
        if (held[slot] != source) filter_row(image.at(0, source), across, is_pillow || is_area, row);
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
