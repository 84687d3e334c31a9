#include "kernels/panels.h"

#include <algorithm>
#include <array>

#include "core/elements.h"

namespace sampan::kernels {

const int32_t* counting() {
  static constexpr auto numbers = [] {
    std::array<int32_t, max_block_terms> all{};
    for (int i = 0; i < max_block_terms; ++i) all[i] = i;
    return all;
  }();
  return numbers.data();
}

std::shared_ptr<float> Packer::take(int64_t floats) {
  floats = round_up(std::max<int64_t>(floats, 1), Memory::alignment / sizeof(float));
  if (used_ + floats > capacity_) {
    capacity_ = std::max(floats, expected_);
    used_ = 0;
    slab_ = memory_->allocate(capacity_ * sizeof(float));
  }
  float* start = reinterpret_cast<float*>(slab_.get()) + used_;
  used_ += floats;
  expected_ -= floats;
  return {slab_, start};
}

std::vector<Panel> whole_panels(int lanes, int max_vectors, int64_t columns) {
  std::vector<Panel> panels;
  int64_t vectors = ceil_div(columns, lanes);
  // With 16 registers the tile of two vectors is the best; three only mop up.
  int64_t count = max_vectors == 3 ? std::max<int64_t>(vectors / 2, std::min<int64_t>(vectors, 1))
                                   : ceil_div(vectors, max_vectors);
  for (int64_t first = 0; count > 0; --count) {
    const int width = static_cast<int>(ceil_div(vectors, count));
    panels.push_back({first, static_cast<int>(std::min(int64_t{width} * lanes, columns - first)), width});
    first += panels.back().columns;
    vectors -= width;
  }
  return panels;
}

void arrange_panel(const Kernels& kernels, const Panel& panel, const float* rows, int64_t step, int64_t terms,
                   float* out) {
  const int64_t width = int64_t{panel.vectors} * kernels.lanes;
  if (int64_t{panel.columns} * panel.group < width) std::fill_n(out, terms / panel.group * width, 0.F);
  if (panel.group == 1) return kernels.copy_pixels(rows, step, terms, panel.columns, out, width);
  for (int64_t k = 0; k < terms; ++k) {
    float* to = out + k / panel.group * width + k % panel.group;
    for (int64_t n = 0; n < panel.columns; ++n) to[n * panel.group] = rows[k * step + n];
  }
}

Pixels Pixels::part(int64_t first, int64_t wanted) const {
  Pixels pixels = *this;
  const int64_t row = row_pixels > 0 ? first / row_pixels : 0;
  pixels.data += row * row_step + (first - row * row_pixels) * step;
  pixels.count = wanted;
  return pixels;
}

int64_t Pixels::next_count(int64_t first, int64_t wanted) const {
  int64_t left = count - first, unit = 1;
  if (row_pixels > wanted) {
    left = row_pixels - first % row_pixels;
  } else if (row_pixels > 0) {
    unit = row_pixels;
  }
  return ceil_div(left / unit, ceil_div(left / unit, wanted / unit)) * unit;
}

void Upcoming::add(const void* data, int64_t bytes) {
  if (end_ - first_ == capacity) ++first_;
  ranges_[end_++ % capacity] = {reinterpret_cast<uintptr_t>(data), ceil_div(bytes, 64)};
}

void Upcoming::hand_to(Lookahead& lookahead, int64_t tiles, int64_t most) {
  if (first_ == end_) return;
  Range& range = ranges_[first_ % capacity];
  lookahead.rows = range.address;
  lookahead.lines = std::min(most, ceil_div(range.lines, tiles));
  range.address += lookahead.lines * tiles * 64;
  range.lines -= lookahead.lines * tiles;
  if (range.lines <= 0) ++first_;
}

// Small weights stay in the second-level cache, so a few pixels at a time can stay in the first. Large
// weights come from further away: each panel is fetched once for as many pixels as the second-level cache
// holds.
int64_t pixels_at_a_time(int64_t pixel_bytes, int64_t weight_bytes, int64_t unit) {
  // 210 pixels are whole tiles of 5, 6 or 7, and enough to hide the fetch of the next panel.
  if (weight_bytes > large_weights) return std::clamp<int64_t>(second_level_bytes / pixel_bytes, unit, 210);
  return std::clamp<int64_t>(first_level_bytes / pixel_bytes / 24, 1, 8) * unit;
}

}  // namespace sampan::kernels
