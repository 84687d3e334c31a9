// Packing. The product itself is in multiply.cpp.
#include "kernels/weights.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/elements.h"

namespace sampan::kernels {
namespace {

constexpr int64_t line = Memory::alignment / sizeof(float);

/// Preparing a pixel for a crossed product costs about as much as crossing saves on 64 columns.
bool pays_to_cross(int64_t terms, int64_t columns) {
  return terms >= 48 && columns >= 96 && terms * columns >= 8192;
}

/// Cuts `columns` into panels that waste few lanes. Terms can be grouped only within a `run` of neighbours.
std::vector<Panel> cut_into_panels(const Kernels& kernels, int64_t columns, int64_t run) {
  const int lanes = kernels.lanes, half = lanes / 2;
  const int rest = static_cast<int>(columns % lanes);
  // What is left after the whole vectors goes in a grouped panel, which may take one whole vector with it.
  Panel last;
  if (columns == 1 && run % lanes == 0) {
    last = {0, 1, 1, lanes};
  } else if (rest > 0 && rest <= 2 && columns < lanes && run % half == 0) {
    last = {0, rest, 1, half};
  } else if (rest > 0 && rest <= half && columns < 12 * lanes && run % 2 == 0) {
    last = columns > lanes ? Panel{0, lanes + rest, 3, 2} : Panel{0, rest, 1, 2};
  }
  last.first = columns - last.columns;

  std::vector<Panel> panels = whole_panels(lanes, kernels.max_vectors, last.first);
  if (last.columns > 0) panels.push_back(last);
  return panels;
}

/// Writes the scaled rows of one panel's columns, in the order (channel, tap) and `step` apart.
void gather(const Kernels& kernels, const Weights::Source& source, const Panel& panel, float* out,
            int64_t step) {
  const char* data = static_cast<const char*>(source.data) + panel.first * source.column_step * 4;
  const float* scales = source.scales ? source.scales + panel.first : nullptr;
  const int64_t terms = source.taps * source.channels;
  if (source.channel_step == source.taps && (source.tap_step == 1 || source.taps == 1)) {
    return kernels.transpose(data, source.column_step, panel.columns, terms, scales, out, step);
  }
  for (int64_t k = 0; k < terms; ++k) {
    const char* row = data + (k / source.taps * source.channel_step + k % source.taps * source.tap_step) * 4;
    float* to = out + k * step;
    if (source.column_step == 1) {
      // Rows of a wide matrix lie pages apart, where the processor does not look ahead by itself.
      for (int n = 0; source.taps == 1 && k + 16 < terms && n < panel.columns + 15; n += 16)
        __builtin_prefetch(row + (16 * source.channel_step + std::min(n, panel.columns - 1)) * 4);
      std::memcpy(to, row, panel.columns * sizeof(float));
    } else {
      for (int n = 0; n < panel.columns; ++n) std::memcpy(to + n, row + n * source.column_step * 4, 4);
    }
    if (scales) {
      kernels.pass({.function = Function::multiply,
                    .in = to,
                    .out = to,
                    .pixels = 1,
                    .channels = panel.columns,
                    .operand = scales,
                    .operand_channel = 1});
    }
  }
}

}  // namespace

Weights::Weights(Packer& packer, const Source& source)
    : kernels_(&packer.kernels()), terms_(source.taps * source.channels), columns_(source.columns) {
  crossed_ = packer.may_cross() && source.many_pixels && pays_to_cross(terms_, columns_);
  lay_out(source);
  const int64_t room = floats_;
  data_ = packer.take(room);
  fill(source);
  if (!crossed_ || cross()) return;
  // Only the packed values show that they are unfit for crossing.
  crossed_ = false;
  lay_out(source);
  if (floats_ > room) data_ = packer.take(floats_);
  fill(source);
}

void Weights::lay_out(const Source& source) {
  panels_ = cut_into_panels(*kernels_, columns_, crossed_ ? 1 : source.run);
  widths_before_ = {0};
  for (const Panel& panel : panels_) {
    widths_before_.push_back(widths_before_.back() + panel.vectors * kernels_->lanes / panel.group);
  }
  const int64_t count = ceil_div(terms_, crossed_ ? 3 * crossed::max_steps : max_block_terms);
  // A multiple of the three streams, and of four steps of the largest group.
  const int64_t size = round_up(ceil_div(terms_, count), 3 * 64);
  blocks_.clear();
  floats_ = round_up(columns_, line) + line;
  for (int64_t first = 0; first < terms_; first += size) {
    blocks_.push_back({first, static_cast<int>(std::min(size, terms_ - first)), floats_});
    const int rows = rows_of(blocks_.back());
    floats_ += round_up(rows * widths_before_.back(), line) + (crossed_ ? round_up(rows, line) + line : 0);
  }
  // A crossed block needs a few terms in each of its three streams.
  if (crossed_ && blocks_.back().terms < 12) {
    crossed_ = false;
    lay_out(source);
  }
}

int Weights::rows_of(const Block& block) const {
  return crossed_ ? static_cast<int>(round_up(block.terms, 3)) + 2 : block.terms;
}

int64_t Weights::crossed_row(const Block& block, int64_t k) {
  const int64_t steps = ceil_div(block.terms, 3);
  return k % steps * 3 + k / steps;
}

float* Weights::panel_at(const Block& block, int64_t panel) const {
  const int rows = rows_of(block);
  return data_.get() + block.at + (crossed_ ? round_up(rows, line) + line : 0) + rows * widths_before_[panel];
}

void Weights::fill(const Source& source) {
  std::fill_n(data_.get(), blocks_[0].at, 0.F);
  if (source.bias) std::copy_n(source.bias, columns_, data_.get());
  const int64_t step = round_up(std::min<int64_t>(columns_, int64_t{4} * kernels_->lanes), kernels_->lanes);
  const Tensor room = uninitialized_tensor(DType::f32, {source.taps > 1 ? 2 : 1, terms_, step});
  float* const gathered = room.data<float>();
  float* const rows = source.taps > 1 ? gathered + terms_ * step : gathered;
  for (int64_t p = 0; p < panels(); ++p) {
    const Panel& panel = panels_[p];
    // Most panels are just what is gathered.
    const int64_t whole = int64_t{panel.vectors} * kernels_->lanes;
    if (source.taps == 1 && !crossed_ && blocks_.size() == 1 && panel.group == 1 && panel.columns == whole) {
      gather(*kernels_, source, panel, panel_at(blocks_[0], p), whole);
      continue;
    }
    gather(*kernels_, source, panel, gathered, step);
    for (int64_t tap = 0; source.taps > 1 && tap < source.taps; ++tap) {
      kernels_->copy_pixels(gathered + tap * step, source.taps * step, source.channels, panel.columns,
                            rows + tap * source.channels * step, step);
    }
    for (const Block& block : blocks_) {
      float* out = panel_at(block, p);
      const float* from = rows + block.first * step;
      if (!crossed_) {
        arrange_panel(*kernels_, panel, from, step, block.terms, out);
        continue;
      }
      const int64_t steps = ceil_div(block.terms, 3), width = int64_t{panel.vectors} * kernels_->lanes;
      std::fill(panel.columns < width ? out : out + 3 * (steps - 2) * width, panel_at(block, p + 1), 0.F);
      for (int64_t k = 0; k < block.terms; k += steps) {
        kernels_->copy_pixels(from + k * step, step, std::min(steps, block.terms - k), panel.columns,
                              out + k / steps * width, 3 * width);
      }
    }
  }
}

// Each row is scaled to unit size, and its term of every pixel by the inverse: a large input with small
// weights then costs no digits. Every other term of q changes sign, so that inputs that are all positive
// cancel in the sum of pq.
//
// Each output still takes rounding error from every term, even one whose weight is zero. That is no more than
// a plain sum's where the weights are all substantial, as a trained layer's are; but it would drown the small
// outputs of a filter bank, a mask or a permutation. So this fails for those, and for weights that are not
// finite.
bool Weights::cross() {
  // This keeps the inverse finite for a row whose squares vanish.
  constexpr float least_size = 1e-19F;
  std::vector<float> factors;
  for (const Block& block : blocks_) {
    const int steps = static_cast<int>(ceil_div(block.terms, 3));
    float* const balance = data_.get() + block.at;
    std::fill(balance, panel_at(block, 0), 0.F);
    factors.assign(size_t{3} * steps, 0);
    for (int64_t p = 0; p < panels(); ++p) {
      kernels_->add_row_squares(panel_at(block, p), 3 * steps, panels_[p].vectors, factors.data());
    }
    for (int k = 0; k < block.terms; ++k) {
      float& factor = factors[crossed_row(block, k)];
      if (!std::isfinite(factor)) return false;

      const float size = std::max(std::sqrt(factor), least_size);
      balance[k] = k >= steps && k < 2 * steps && k % 2 == 1 ? -size : size;
      factor = 1 / balance[k];
    }
    std::vector<float> substantial(factors.size());
    double columns = 0, found = 0, possible = 0;
    for (int64_t p = 0; p < panels(); ++p) {
      columns += kernels_->normalize_crossed(panel_at(block, p), steps, panels_[p].vectors, factors.data(),
                                             substantial.data());
    }
    for (int k = 0; k < block.terms; ++k) {
      if (std::abs(balance[k]) <= least_size) continue;  // Its term is scaled away.
      const double count = substantial[crossed_row(block, k)];
      if (count < columns / 4) return false;
      found += count;
      possible += columns;
    }
    if (found < 0.75 * possible) return false;
  }
  return true;
}

void Weights::unpack(float* out) const {
  for (const Block& block : blocks_) {
    for (int64_t p = 0; p < panels(); ++p) {
      const Panel& panel = panels_[p];
      const int64_t width = int64_t{panel.vectors} * kernels_->lanes;
      const float* packed = panel_at(block, p);
      for (int64_t k = 0; k < block.terms; ++k) {
        const float* from =
            packed + (crossed_ ? crossed_row(block, k) : k / panel.group) * width + k % panel.group;
        float* to = out + (block.first + k) * columns_ + panel.first;
        if (crossed_) {
          const float* sizes = packed + (rows_of(block) - 2) * width;
          kernels_->pass({Function::multiply, 0, 0, from, to, 1, panel.columns, sizes, 0, 1});
          kernels_->pass({Function::affine, data_.get()[block.at + k], 0, to, to, 1, panel.columns});
        } else {
          for (int64_t n = 0; n < panel.columns; ++n) to[n] = from[n * panel.group];
        }
      }
    }
  }
}

}  // namespace sampan::kernels
