// Blocking products for the caches.
#include <algorithm>

#include "core/elements.h"
#include "kernels/matmul.h"
#include "kernels/weights.h"

namespace sampan::kernels {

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
  if (weight_bytes > large_weights) return std::clamp<int64_t>(400000 / pixel_bytes, unit, 210);
  return std::clamp<int64_t>((16 << 10) / pixel_bytes / 24, 1, 8) * unit;
}

int64_t Weights::pixels_at_a_time() const {
  if (panels() == 1 && blocks_.size() == 1 && !crossed_) return INT32_MAX;
  return kernels::pixels_at_a_time(int64_t{blocks_[0].terms} * 4, bytes(), crossed_ ? 35 : 24);
}

int64_t Weights::scratch(int64_t pixels) const {
  if (!crossed_) return max_block_terms;
  return (std::min(pixels, pixels_at_a_time()) + 4) * crossed::row;
}

void Weights::prepare(const Block& block, const Pixels& pixels, float* rows) const {
  crossed::Rows job{.terms = block.terms,
                    .steps = static_cast<int>(ceil_div(block.terms, 3)),
                    .balance = data_.get() + block.at};
  float* const gathered = rows + pixels.count * crossed::row;
  for (int64_t first = 0; first < pixels.count; first += job.pixels) {
    job.pixels = pixels.count - first;
    if (pixels.row_pixels > 0)
      job.pixels = std::min(job.pixels, pixels.row_pixels - first % pixels.row_pixels);
    const float* from = pixels.part(first, job.pixels).data;
    job.in = from + block.first;
    job.in_step = pixels.step;
    if (pixels.offsets) {
      job.pixels = std::min<int64_t>(job.pixels, 4);
      for (int64_t k = block.first, end = k + block.terms, run = 0; k < end; k += run) {
        run = std::min(end - k, pixels.run - k % pixels.run);
        kernels_->copy_pixels(from + pixels.offsets[k], pixels.step, job.pixels, run,
                              gathered + (k - block.first), crossed::row);
      }
      job.in = gathered;
      job.in_step = crossed::row;
    }
    job.out = rows + first * crossed::row;
    kernels_->prepare_crossed(job);
  }
}

void Weights::multiply_block(const Block& block, const Pixels& pixels, const Sink& sink, float* scratch,
                             Upcoming* upcoming, Share share, bool look_ahead) const {
  const bool opens = block.first == 0, closes = block.first + block.terms == terms_;
  if (crossed_) prepare(block, pixels, scratch);
  for (int64_t p = panels() * share.index / share.count; p < panels() * (share.index + 1) / share.count;
       ++p) {
    const Panel& panel = panels_[p];
    Sink to{sink.c + panel.first, sink.c_step, panel.columns};
    if (opens) to.bias = bias() + panel.first;
    if (!opens || sink.addend) to.addend = (opens ? sink.addend : sink.c) + panel.first;
    to.addend_step = opens ? sink.addend_step : sink.c_step;
    if (closes) to.activation = sink.activation;

    const float *b = panel_at(block, p), *end = panel_at(block, p + 1);
    const int steps = crossed_ ? static_cast<int>(ceil_div(block.terms, 3)) : block.terms / panel.group;
    Lookahead lookahead{reinterpret_cast<uintptr_t>(look_ahead ? end : b)};
    const int height = (crossed_ ? kernels_->crossed_pixels : kernels_->tile_pixels)[panel.vectors];
    const int64_t tiles = ceil_div(pixels.count, height);
    const int64_t fetches = tiles * (crossed_ ? steps : ceil_div(steps, 2));
    if (look_ahead) lookahead.step = std::min<int64_t>(ceil_div((end - b) * 4, fetches), 64);
    // No faster than the lines can arrive, or the tile would wait for them.
    if (upcoming)
      upcoming->hand_to(lookahead, tiles,
                        std::min<int64_t>((end - b) / kernels_->lanes * height / 8 + 1, 32));
    if (crossed_) {
      kernels_->crossed_product({scratch, pixels.count, steps, b, panel.vectors, to, lookahead});
      continue;
    }
    const int32_t* offsets = pixels.offsets ? pixels.offsets + block.first : counting();
    if (panel.group > 1) {
      auto* grouped = reinterpret_cast<int32_t*>(scratch);
      for (int64_t k = 0; k < steps; ++k) grouped[k] = offsets[k * panel.group];
      offsets = grouped;
    }
    kernels_->product({pixels.data + (pixels.offsets ? 0 : block.first), pixels.count, pixels.step,
                       pixels.row_pixels, pixels.row_step, offsets, steps,
                       !pixels.offsets || pixels.run % (4 * panel.group) == 0, b,
                       int64_t{panel.vectors} * kernels_->lanes, panel.vectors, panel.group, to, lookahead});
  }
}

void Weights::multiply(const Pixels& pixels, const Sink& sink, float* scratch, Upcoming* upcoming,
                       Share share) const {
  const int64_t wanted = pixels_at_a_time();
  for (int64_t first = 0, count = 0; first < pixels.count; first += count) {
    count = pixels.next_count(first, wanted);
    Sink to = sink;
    to.c += first * sink.c_step;
    if (to.addend) to.addend += first * sink.addend_step;
    const bool look_ahead = first == 0 || bytes() > large_weights;
    for (const Block& block : blocks_)
      multiply_block(block, pixels.part(first, count), to, scratch, upcoming, share, look_ahead);
  }
}

void multiply(const Kernels& kernels, const MatrixProduct& p, float* scratch) {
  if (p.k == 0 && !p.accumulate) {
    for (int64_t i = 0; i < p.m * p.n; ++i) p.c[i / p.n * p.c_row + i % p.n] = p.bias ? p.bias[i % p.n] : 0;
  }
  constexpr int64_t depth = 448;
  const int64_t widest = int64_t{kernels.max_vectors} * kernels.lanes;
  auto* const offsets = reinterpret_cast<int32_t*>(scratch + depth * 64);
  // The offsets of a's terms are 32 bits wide.
  const int64_t block = std::clamp<int64_t>(INT32_MAX / std::max<int64_t>(std::abs(p.a.column), 1), 1, depth);
  for (int64_t k = 0; k < p.k; k += block) {
    const int steps = static_cast<int>(std::min(block, p.k - k));
    for (int i = 0; p.a.column != 1 && i < steps; ++i) offsets[i] = static_cast<int32_t>(i * p.a.column);
    for (int64_t n = 0; n < p.n; n += widest) {
      const int columns = static_cast<int>(std::min(widest, p.n - n));
      const Panel panel{n, columns, static_cast<int>(ceil_div(columns, kernels.lanes))};
      const int64_t width = int64_t{panel.vectors} * kernels.lanes;
      const float* from = p.b.data + k * p.b.row + n * p.b.column;
      Tiles tiles{
          .a = p.a.data + k * p.a.column,
          .pixels = p.m,
          .pixel_step = p.a.row,
          .offsets = p.a.column == 1 ? counting() : offsets,
          .steps = steps,
          .in_fours = p.a.column == 1,
          .b = scratch,
          .b_step = width,
          .vectors = panel.vectors,
          .sink = {p.c + n, p.c_row, columns, nullptr, p.accumulate || k > 0 ? p.c + n : nullptr, p.c_row},
          .lookahead = {reinterpret_cast<uintptr_t>(scratch)}};
      if (p.bias && k == 0) {
        tiles.sink.addend = p.bias + n;
        tiles.sink.addend_step = 0;
      }
      if (p.b.column == 1 && columns == width && (p.m <= 16 || p.b.row == width)) {
        tiles.b = from;
        tiles.b_step = p.b.row;
        tiles.in_fours &= p.b.row == width;
      } else if (p.b.column == 1) {
        arrange_panel(kernels, panel, from, p.b.row, steps, scratch);
      } else {
        if (columns < width) std::fill_n(scratch, steps * width, 0.F);
        if (p.b.row == 1) kernels.transpose(from, p.b.column, columns, steps, nullptr, scratch, width);
        for (int64_t i = 0; p.b.row != 1 && i < int64_t{steps} * columns; ++i) {
          scratch[i / columns * width + i % columns] = from[i / columns * p.b.row + i % columns * p.b.column];
        }
      }
      kernels.product(tiles);
    }
  }
}

}  // namespace sampan::kernels
