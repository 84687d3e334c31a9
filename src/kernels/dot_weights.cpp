#include "kernels/dot_weights.h"

#include <algorithm>
#include <cstring>

#include "core/elements.h"

namespace sampan::kernels {
namespace {

/// A bound on the magnitudes of weights 2k and 2k + 1, and of their sum: 128 or 256.
int pair_bound(const Weights::Source& source) {
  const auto* const data = static_cast<const int8_t*>(source.data);
  // Along whichever axis lies side by side.
  const bool by_rows = source.column_step == 1;
  const int64_t pairs = source.channels / 2, step = source.channel_step;
  const int64_t count = by_rows ? source.columns : pairs, inner = by_rows ? 1 : 2 * step;
  int largest = 128;
  for (int64_t i = 0; i < source.taps * (by_rows ? pairs : source.columns) && largest == 128; ++i) {
    const int8_t* const first = data + i % source.taps * source.tap_step +
                                i / source.taps * (by_rows ? 2 * step : source.column_step);
    for (int64_t j = 0; j < count; ++j)
      largest = std::max(largest, std::abs(first[j * inner] + first[j * inner + step]));
  }
  return largest == 128 ? 128 : 256;
}

}  // namespace

const Dots& DotWeights::quickest(const Dots* dots, const Weights::Source& source, int low, int high) {
  const int pair = dots->shortcut ? pair_bound(source) : 0;
  for (const Dots* form = dots->shortcut; form; form = form->shortcut) {
    if (low >= form->offset && (high - form->offset) * pair <= INT16_MAX) return *form;
  }
  return *dots;
}

DotWeights::DotWeights(Packer& packer, const Dots& dots, const Source& source)
    : dots_(&dots),
      words_(ceil_div(source.channels, dots.terms)),
      rows_(source.taps * words_),
      columns_(source.columns),
      panels_(whole_panels(dots.lanes, dots.max_vectors, columns_)),
      starts_{2 * round_up(columns_, 16)} {
  for (const Panel& panel : panels_)
    starts_.push_back(starts_.back() + (1 + rows_) * panel.vectors * dots.lanes);
  data_ = packer.take(starts_.back());
  float *const scales = data_.get(), *const bias = scales + starts_[0] / 2;
  std::fill(scales, bias, 1.F);
  std::fill_n(bias, starts_[0] / 2, 0.F);
  if (source.zeros && source.scales) std::copy_n(source.scales, columns_, scales);
  if (source.bias) std::copy_n(source.bias, columns_, bias);
  for (int64_t p = 0; p < panels(); ++p) {
    float* const out = data_.get() + starts_[p];
    if (!source.zeros) {
      pack_floats(source, panels_[p], out);
    } else if (dots.terms == 4) {
      pack_integers<int8_t>(source, panels_[p], out);
    } else {
      pack_integers<int16_t>(source, panels_[p], out);
    }
  }
}

/// The spare lanes of a short panel repeat its last column.
int64_t DotWeights::column_of(const Panel& panel, int64_t lane) const {
  const int64_t width = int64_t{panel.vectors} * dots_->lanes;
  const bool moves_back = panel.vectors > 1 && lane >= width - dots_->lanes;
  return panel.first +
         std::min<int64_t>(moves_back ? lane - (width - panel.columns) : lane, panel.columns - 1);
}

template <class Term>
void DotWeights::pack_integers(const Source& source, const Panel& panel, float* out) const {
  constexpr int terms = 4 / sizeof(Term);
  const int width = panel.vectors * dots_->lanes;
  const int8_t* columns[max_panel_width];
  for (int i = 0; i < width; ++i)
    columns[i] = static_cast<const int8_t*>(source.data) + column_of(panel, i) * source.column_step;
  // Starting from minus the sum for a pixel of zeros takes the zeros out of every sum.
  uint32_t starts[max_panel_width] = {};
  Term row[max_panel_width * terms];
  for (int64_t r = 0; r < rows_; ++r) {
    const int64_t first = r % words_ * terms, count = std::min<int64_t>(terms, source.channels - first);
    if (count < terms) std::fill_n(row, width * terms, 0);
    for (int64_t t = 0; t < count; ++t) {
      const int64_t at = r / words_ * source.tap_step + (first + t) * source.channel_step;
      const int32_t zero = static_cast<int32_t>(source.zeros[first + t]) - dots_->offset;
      for (int i = 0; i < width; ++i) starts[i] -= zero * (row[i * terms + t] = +columns[i][at]);
    }
    std::memcpy(out + (1 + r) * width, row, size_t{4} * width);
  }
  std::memcpy(out, starts, size_t{4} * width);
}

void DotWeights::pack_floats(const Source& source, const Panel& panel, float* out) const {
  const int width = panel.vectors * dots_->lanes;
  const char* columns[max_panel_width];
  float scales[max_panel_width], row[max_panel_width * 2];
  for (int i = 0; i < width; ++i) {
    columns[i] = static_cast<const char*>(source.data) + column_of(panel, i) * source.column_step * 4;
    scales[i] = source.scales ? source.scales[column_of(panel, i)] : 1;
  }
  std::fill_n(out, width, 0.F);
  for (int64_t r = 0; r < rows_; ++r) {
    const int64_t first = r % words_ * 2, count = std::min<int64_t>(2, source.channels - first);
    if (count < 2) std::fill_n(row, width * 2, 0.F);
    for (int64_t t = 0; t < count; ++t) {
      const int64_t at = (r / words_ * source.tap_step + (first + t) * source.channel_step) * 4;
      for (int i = 0; i < width; ++i) {
        float weight = 0;
        std::memcpy(&weight, columns[i] + at, sizeof weight);
        row[i * 2 + t] = weight * scales[i];
      }
    }
    dots_->prepare(row, 0, 1, int64_t{2} * width, out + (1 + r) * width, 0);
  }
}

void DotWeights::multiply(const Pixels& pixels, DotSink sink, Upcoming* upcoming, Share share) const {
  constexpr int32_t no_offset = 0;
  sink.scales = data_.get();
  sink.bias = sink.scales + starts_[0] / 2;
  const int64_t run = pixels.offsets ? pixels.run : rows_;
  const int64_t wanted = panels() == 1 ? INT32_MAX : pixels_at_a_time(4 * rows_, bytes(), 24);
  for (int64_t first = 0, count = 0; first < pixels.count; first += count) {
    count = pixels.next_count(first, wanted);
    const Pixels part = pixels.part(first, count);
    for (int64_t p = share.begin(panels()); p < share.end(panels()); ++p) {
      const Panel& panel = panels_[p];
      const float *b = data_.get() + starts_[p], *end = data_.get() + starts_[p + 1];
      const int height = dots_->tile_pixels[panel.vectors];
      const int64_t tiles = ceil_div(count, height);
      Lookahead lookahead{reinterpret_cast<uintptr_t>(b)};
      if (first == 0 || bytes() > large_weights) {
        lookahead = {reinterpret_cast<uintptr_t>(end),
                     std::min<int64_t>(ceil_div(int64_t{16} * panel.vectors * dots_->lanes, tiles), 64)};
      }
      if (upcoming)
        upcoming->hand_to(lookahead, tiles, std::min<int64_t>(rows_ * panel.vectors * height / 8 + 2, 32));
      dots_->product({part.data, count, part.step, part.row_pixels, part.row_step,
                      pixels.offsets ? pixels.offsets : &no_offset, rows_ / run, run, b, panel.vectors,
                      panel.columns, first, panel.first, &sink, lookahead});
    }
  }
}

}  // namespace sampan::kernels
