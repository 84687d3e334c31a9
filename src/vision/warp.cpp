#include "vision/warp.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace sampan::vision {
namespace {

constexpr int phase_bits = 5, phases = 1 << phase_bits;
/// Places are walked in fixed point, with this many bits after the point.
constexpr int place_bits = 32;
constexpr int taps = 4;

using Weights = std::array<float, taps>;

/// Keys' cubic with a = -0.75, for each 32nd of a pixel.
constexpr std::array<Weights, phases> cubic = [] {
  constexpr float a = -0.75f;
  const auto inner = [](float t) { return ((a + 2) * t - (a + 3)) * t * t + 1; };
  const auto outer = [](float t) { return ((a * t - 5 * a) * t + 8 * a) * t - 4 * a; };
  std::array<Weights, phases> table{};
  for (int phase = 0; phase < phases; ++phase) {
    const float t = static_cast<float>(phase) / phases;
    table[phase] = {outer(1 + t), inner(t), inner(1 - t), outer(2 - t)};
  }
  return table;
}();

using Words = int32_t __attribute__((vector_size(16)));
using Floats = float __attribute__((vector_size(16)));

/// A patch is read as rows of 16 bytes, which reach into the sixth pixel.
constexpr int pixels_read = 6;

/// Interpolates in a patch of 4x4 pixels. A row's 12 bytes are three words, and each pass takes one byte of
/// every word, so `sums[i % 4][i / 4]` is the blend of byte i of the four rows.
void interpolate(const uint8_t* patch, size_t stride, const Weights& across, const Weights& down,
                 uint8_t* out) {
  Floats sums[4] = {};
  for (int y = 0; y < taps; ++y) {
    Words words;
    std::memcpy(&words, patch + y * stride, sizeof words);
    for (int byte = 0; byte < 4; ++byte) {
      sums[byte] += __builtin_convertvector((words >> (8 * byte)) & 255, Floats) * down[y];
    }
  }
  Floats pixel = {0.5f, 0.5f, 0.5f, 0};
  for (int x = 0; x < taps; ++x) {
    const auto blend = [&](int c) { return sums[(x * channels + c) % 4][(x * channels + c) / 4]; };
    pixel += Floats{blend(0), blend(1), blend(2), 0} * across[x];
  }
  const Words rounded = __builtin_convertvector(pixel, Words);
  for (int c = 0; c < channels; ++c) out[c] = static_cast<uint8_t>(std::clamp<int>(rounded[c], 0, 255));
}

/// One pixel, from a place in 32nds.
void sample(const Image& image, int64_t x, int64_t y, uint8_t* out) {
  const int left = static_cast<int>(x >> phase_bits) - 1, top = static_cast<int>(y >> phase_bits) - 1;
  uint8_t repeated[taps][sizeof(Words)];
  const uint8_t* patch = repeated[0];
  size_t stride = sizeof(Words);
  if (left >= 0 && top >= 0 && left + pixels_read <= image.width() && top + taps <= image.height()) {
    patch = image.at(left, top);
    stride = image.at(left, top + 1) - patch;
  } else {
    std::memset(repeated, 0, sizeof repeated);
    for (int row = 0; row < taps; ++row) {
      for (int column = 0; column < taps; ++column) {
        const uint8_t* pixel = image.at(std::clamp(left + column, 0, image.width() - 1),
                                        std::clamp(top + row, 0, image.height() - 1));
        std::memcpy(&repeated[row][column * channels], pixel, channels);
      }
    }
  }
  interpolate(patch, stride, cubic[x & (phases - 1)], cubic[y & (phases - 1)], out);
}

int64_t fixed(double place) { return std::llround(std::ldexp(place, place_bits)); }

/// Whether `area` is level, on whole pixels and inside `image`.
bool is_part(const Image& image, const Rectangle& area) {
  const Vector first = area.corners[0], last = area.corners[2];
  const auto is_whole = [](Vector v) { return v.x == std::floor(v.x) && v.y == std::floor(v.y); };
  return area.corners[1].y == first.y && is_whole(first) && is_whole(last) && first.x >= 0 && first.y >= 0 &&
         last.x <= image.width() && last.y <= image.height();
}

}  // namespace

Image crop(const Image& image, const Rectangle& area) {
  const Size size = crop_size(area);
  if (is_part(image, area)) return image.part(area.truncated()[0], size);
  Image result(size, image.format());
  const Vector right = (area.corners[1] - area.corners[0]) * (1. / size.width);
  const Vector down = (area.corners[3] - area.corners[0]) * (1. / size.height);
  const int64_t step_x = fixed(right.x), step_y = fixed(right.y);
  constexpr Vector half_phase{0.5 / phases, 0.5 / phases};
  constexpr int shift = place_bits - phase_bits;
  for (int row = 0; row < size.height; ++row) {
    const Vector start = area.corners[0] + down * row + half_phase;
    int64_t x = fixed(start.x), y = fixed(start.y);
    uint8_t* out = result.writable_at(0, row);
    for (int column = 0; column < size.width; ++column, x += step_x, y += step_y, out += channels) {
      sample(image, x >> shift, y >> shift, out);
    }
  }
  return result;
}

}  // namespace sampan::vision
