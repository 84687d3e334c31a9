#include "vision/ocr/strip.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <limits>
#include <vector>

namespace sampan::vision {
namespace {

std::array<uint8_t, channels> edge_colour(const Image& image) {
  std::array<uint8_t, channels> colour{};
  for (int c = 0; c < channels; ++c) {
    std::vector<uint8_t> values;
    for (int x = 0; x < image.width(); ++x)
      values.insert(values.end(), {image.at(x, 0)[c], image.at(x, image.height() - 1)[c]});
    for (int y = 0; y < image.height(); ++y)
      values.insert(values.end(), {image.at(0, y)[c], image.at(image.width() - 1, y)[c]});
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::nth_element(values.begin(), middle, values.end());
    colour[c] = *middle;
  }
  return colour;
}

}  // namespace

int strip_margin(Size size) {
  // The ratio is the one at which RapidOCR adds bands. The margin is at least a recognizer's height.
  constexpr int least_ratio = 8, thickest = 200, longest = 16'000, least_margin = 48;
  const int thickness = std::min(size.width, size.height), length = std::max(size.width, size.height);
  const bool is_strip = thickness <= thickest && length >= least_ratio * thickness && length <= longest;
  return is_strip ? std::max(thickness, least_margin) : 0;
}

Image framed(const Image& image, int margin) {
  Image result({image.width() + 2 * margin, image.height() + 2 * margin}, image.format());
  const std::array<uint8_t, channels> paper = edge_colour(image);
  for (int y = 0; y < result.height(); ++y) {
    for (int x = 0; x < result.width(); ++x) std::copy_n(paper.begin(), channels, result.writable_at(x, y));
  }
  for (int y = 0; y < image.height(); ++y) {
    std::copy_n(image.at(0, y), image.width() * channels, result.writable_at(margin, margin + y));
  }
  return result;
}

int widest_gap(const Image& line) {
  // ink[x] is how much the columns before x change from row to row.
  std::vector<int64_t> ink(line.width() + 1);
  for (int x = 0; x < line.width(); ++x) {
    ink[x + 1] = ink[x];
    for (int y = 1; y < line.height(); ++y) ink[x + 1] += std::abs(line.at(x, y)[1] - line.at(x, y - 1)[1]);
  }
  const int reach = std::min(1 + line.height() / 10, line.width() / 3);
  int best = line.width() / 2;
  int64_t least = std::numeric_limits<int64_t>::max();
  for (int x = line.width() / 3; x < line.width() - line.width() / 3; ++x) {
    const int64_t around = ink[x + reach] - ink[x - reach];
    if (around >= least) continue;
    least = around;
    best = x;
  }
  return best;
}

}  // namespace sampan::vision
