// The product with packed weights, in blocks that suit the caches.
#include <algorithm>

#include "core/elements.h"
#include "kernels/weights.h"

namespace sampan::kernels {

int64_t Weights::pixels_at_a_time() const {
  if (panels() == 1 && blocks_.size() == 1 && !crossed_) return INT32_MAX;
  // Whole tiles: crossed ones are 5 or 7 pixels tall, and plain ones 4, 6 or 8.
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
  for (int64_t p = share.begin(panels()); p < share.end(panels()); ++p) {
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

}  // namespace sampan::kernels
