#include "vision/resize.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "core/error.h"
#include "core/memory.h"

namespace sampan::vision {
namespace {

/// The two source pixels that an output pixel lies between, with weights in 2048ths.
struct Tap {
  int first, second;
  int16_t first_weight, second_weight;
};

/// Beyond the ends both pixels are the same one. The weights still count, since each product is rounded.
std::vector<Tap> taps(int from, int to, double factor) {
  const double step = resize_step(from, to, factor);
  const auto weight = [](float share) { return static_cast<int16_t>(std::lrint(share * 2048)); };
  std::vector<Tap> result(to);
  for (int i = 0; i < to; ++i) {
    const auto place = static_cast<float>((i + 0.5) * step - 0.5);
    const float whole = std::floor(place), fraction = place - whole;
    const int first = static_cast<int>(whole);
    result[i] = {std::clamp(first, 0, from - 1), std::clamp(first + 1, 0, from - 1), weight(1 - fraction),
                 weight(fraction)};
  }
  return result;
}

/// Source rows resized along x, as three planes of values times 128. It keeps two, an even and an odd one,
/// since neighbouring output rows share them.
class WideRows {
 public:
  WideRows(const Image& image, const std::vector<Tap>& taps)
      : image_(image), taps_(taps), values_(taps.size() * channels * 2) {}

  const int16_t* row(int y) {
    const size_t width = taps_.size();
    int16_t* out = values_.data() + (y % 2) * width * channels;
    if (std::exchange(held_[y % 2], y) == y) return out;
    const uint8_t* pixels = image_.at(0, y);
    for (size_t x = 0; x < width; ++x) {
      const Tap tap = taps_[x];
      const uint8_t* first = pixels + static_cast<size_t>(tap.first) * channels;
      const uint8_t* second = pixels + static_cast<size_t>(tap.second) * channels;
      for (int c = 0; c < channels; ++c) {
        const int sum = first[c] * tap.first_weight + second[c] * tap.second_weight;
        out[c * width + x] = static_cast<int16_t>(sum >> 4);
      }
    }
    return out;
  }

 private:
  const Image& image_;
  const std::vector<Tap>& taps_;
  std::vector<int16_t> values_;
  int held_[2] = {-1, -1};
};

/// A byte, from the values of two wide rows. Every step fits 16 bits, and so eight lanes of SSE2.
int16_t blended(int16_t upper, int16_t lower, Tap tap) {
  const auto above = static_cast<int16_t>((upper * tap.first_weight) >> 16);
  const auto below = static_cast<int16_t>((lower * tap.second_weight) >> 16);
  return static_cast<int16_t>(static_cast<int16_t>(above + below + 2) >> 2);
}

void blend(const int16_t* upper, const int16_t* lower, Tap tap, float gain, float offset, int width,
           float* out) {
  for (int x = 0; x < width; ++x) {
    out[x] = static_cast<float>(blended(upper[x], lower[x], tap)) * gain + offset;
  }
}

}  // namespace

void check(const Normalization& normalization) {
  const auto& [format, scale, mean, deviation] = normalization;
  for (int c = 0; c < channels; ++c) {
    require(std::abs(scale) + std::abs(mean[c]) < 1e30 * std::abs(deviation[c]),
            "normalizing cannot divide by a std of {}", deviation[c]);
  }
}

Image resized(const Image& image, Size size, ThreadPool* pool, double factor) {
  Image result(size, image.format());
  const std::vector<Tap> across = taps(image.width(), size.width, factor),
                         down = taps(image.height(), size.height, factor);
  for_each_band(size, pool, [&](int begin, int end) {
    WideRows rows(image, across);
    for (int y = begin; y < end; ++y) {
      const Tap tap = down[y];
      const int16_t *upper = rows.row(tap.first), *lower = rows.row(tap.second);
      uint8_t* out = result.writable_at(0, y);
      for (int c = 0; c < channels; ++c, upper += size.width, lower += size.width) {
        for (int x = 0; x < size.width; ++x) {
          out[x * channels + c] = static_cast<uint8_t>(blended(upper[x], lower[x], tap));
        }
      }
    }
  });
  return result;
}

Tensor to_planes(const Image& image, Size size, int padded_width, const Normalization& normalization,
                 ThreadPool* pool, double factor) {
  Tensor planes = uninitialized_tensor(DType::f32, {1, channels, size.height, padded_width});
  auto* const values = planes.data<float>();
  const std::vector<Tap> across = taps(image.width(), size.width, factor),
                         down = taps(image.height(), size.height, factor);
  const bool swapped = image.format() != normalization.format;
  for_each_band(size, pool, [&](int begin, int end) {
    WideRows rows(image, across);
    for (int y = begin; y < end; ++y) {
      const int16_t *upper = rows.row(down[y].first), *lower = rows.row(down[y].second);
      for (int c = 0; c < channels; ++c) {
        const int source = (swapped ? channels - 1 - c : c) * size.width;
        const auto gain = static_cast<float>(normalization.scale / normalization.deviation[c]);
        const auto offset = static_cast<float>(-normalization.mean[c] / normalization.deviation[c]);
        float* out = values + (int64_t{c} * size.height + y) * padded_width;
        blend(upper + source, lower + source, down[y], gain, offset, size.width, out);
        std::fill(out + size.width, out + padded_width, 0.f);
      }
    }
  });
  return planes;
}

}  // namespace sampan::vision
