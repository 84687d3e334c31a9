// A filter's gradient is a sum over all output pixels of the pixel's gradient times the window under it. Each
// thread sums a share of the pixels into a filter of its own, laid out as [taps][inputs][outputs] for each
// group.
#include <algorithm>
#include <array>

#include "kernels/kernels.h"
#include "ops/nn/conv.h"

namespace sampan {
namespace {

/// One of three spatial axes. Missing ones come first, and have one cell.
struct Axis {
  int64_t in = 1, out = 1, taps = 1;
  Stepping step{};

  int64_t source(int64_t cell, int64_t tap) const {
    return cell * step.stride - step.before + tap * step.dilation;
  }
};

class FilterSums {
 public:
  FilterSums(const FilterGradient& op, const Call& call)
      : kernels_(call.context().kernels()),
        x_(call.input(0).data<float>()),
        g_(call.input(1).data<float>()),
        groups_(op.conv.groups),
        inputs_(op.filter[1]),
        outputs_(op.filter[0] / groups_),
        taps_(op.filter.count(2, op.filter.rank())) {
    const int count = op.filter.rank() - 2;
    bool is_pointwise = true;
    for (int i = 0; i < count; ++i) {
      Axis& axis = axes_[3 - count + i];
      axis = {call.input(0).shape()[i + 1], call.input(1).shape()[i + 1], op.filter[i + 2],
              op.conv.window[i]};
      is_pointwise &= axis.taps == 1 && axis.step == Stepping{} && axis.in == axis.out;
    }
    // With no window, all pixels can be one row.
    const int64_t pixels = call.input(1).count() / op.filter[0];
    if (is_pointwise && !is_depthwise()) axes_ = {Axis{}, Axis{}, Axis{pixels, pixels}};
    // Pixels that are a power of two apart would crowd into a few of the cache's sets.
    pixel_step_ = inputs_ % 64 == 0 ? inputs_ + 16 : inputs_;
    const int64_t run = std::clamp<int64_t>(axes_[2].out, 1, block);
    line_ = Shape{cells_under(run), pixel_step_}.count();
    // A block may begin and end with a part of a row.
    lines_ = Shape{block / run + 2, taps_ / axes_[2].taps, line_}.count();
    require<UnsupportedError>(is_depthwise() || lines_ <= INT32_MAX,
                              "the filter spans more than 2^31 elements of its input");
  }

  bool is_depthwise() const { return inputs_ == 1 && outputs_ == 1; }
  int64_t row_pixels() const { return axes_[2].out; }
  int64_t scratch() const { return is_depthwise() ? 0 : block * panel_width() + lines_; }

  /// For a depthwise filter, whose sums are [taps][channels].
  void add_rows(int64_t begin, int64_t end, float* sums) const {
    const Axis& across = axes_[2];
    for (int64_t row = begin; row < end; ++row) {
      for (int64_t tap = 0; tap < taps_; ++tap) {
        const float* source = row_under(row, tap / across.taps);
        const int64_t left = across.source(0, tap % across.taps), stride = across.step.stride;
        const int64_t first = ceil_div(std::max<int64_t>(-left, 0), stride);
        const int64_t stop = std::min(across.out, ceil_div(std::max<int64_t>(across.in - left, 0), stride));
        if (!source || first >= stop) continue;
        kernels_.dot_pixels(source + (left + first * stride) * groups_, stride * groups_,
                            g_ + (row * across.out + first) * groups_, stop - first, groups_,
                            sums + tap * groups_);
      }
    }
  }

  /// The product's rows are the filter's terms, its columns the outputs, and its steps the pixels.
  void add_pixels(int64_t begin, int64_t end, float* sums, float* scratch) const {
    float *const panel = scratch, *const lines = scratch + block * panel_width();
    std::fill_n(panel, block * panel_width(), 0.F);
    std::array<int32_t, block> offsets{};
    for (int64_t first = begin; first < end; first += block) {
      const int64_t count = std::min(block, end - first);
      for (int64_t group = 0; group < groups_; ++group) {
        copy_lines(first, count, group, lines, offsets.data());
        for (int64_t column = 0; column < outputs_; column += panel_width()) {
          const int64_t columns = std::min(panel_width(), outputs_ - column);
          const int64_t vectors = ceil_div(columns, kernels_.lanes), width = vectors * kernels_.lanes;
          kernels_.copy_pixels(g_ + (first * groups_ + group) * outputs_ + column, groups_ * outputs_, count,
                               columns, panel, width);
          float* const to = sums + group * taps_ * inputs_ * outputs_ + column;
          add_panel({.a = lines,
                     .pixel_step = 1,
                     .offsets = offsets.data(),
                     .steps = static_cast<int>(count),
                     .b = panel,
                     .b_step = width,
                     .vectors = static_cast<int>(vectors),
                     .sink = {to, outputs_, static_cast<int>(columns), nullptr, to, outputs_}});
        }
      }
    }
  }

 private:
  /// Pixels at a time: a panel of their gradients and a cache line of each one's input fit the first cache.
  static constexpr int64_t block = 196;

  int64_t panel_width() const { return int64_t{kernels_.max_vectors} * kernels_.lanes; }
  int64_t cells_under(int64_t pixels) const {
    return (pixels - 1) * axes_[2].step.stride + (axes_[2].taps - 1) * axes_[2].step.dilation + 1;
  }

  /// One product if the terms along each line have no gaps, and else one for each line.
  void add_panel(kernels::Tiles tiles) const {
    const int64_t tap_step = axes_[2].step.dilation * pixel_step_, terms = axes_[2].taps * inputs_;
    const bool has_gaps = axes_[2].taps > 1 && tap_step != inputs_;
    tiles.pixels = has_gaps ? terms : taps_ * inputs_;
    tiles.row_pixels = has_gaps ? inputs_ : terms;
    tiles.row_step = has_gaps ? tap_step : line_;
    for (int64_t done = 0; done < taps_ * inputs_; done += tiles.pixels) {
      kernels::Tiles part = tiles;
      part.a += done / terms * line_;
      part.sink.addend = part.sink.c += done * outputs_;
      kernels_.product(part);
    }
  }

  /// The input row under a row of the output, for one of the filter's rows; null in the padding.
  const float* row_under(int64_t row, int64_t filter_row) const {
    const int64_t y = axes_[1].source(row % axes_[1].out, filter_row % axes_[1].taps);
    const int64_t z = axes_[0].source(row / axes_[1].out % axes_[0].out, filter_row / axes_[1].taps);
    if (y < 0 || y >= axes_[1].in || z < 0 || z >= axes_[0].in) return nullptr;
    return x_ + ((row / axes_[1].out / axes_[0].out * axes_[0].in + z) * axes_[1].in + y) * axes_[2].in *
                    groups_ * inputs_;
  }

  /// For each run of these pixels in one row, copies the input under each of the filter's rows, with its
  /// padding, as a line. Each pixel's offset is that of its window in its first line.
  void copy_lines(int64_t first, int64_t count, int64_t group, float* lines, int32_t* offsets) const {
    const Axis& across = axes_[2];
    const int64_t channels = groups_ * inputs_;
    float* line = lines;
    for (int64_t p = first, run = 0; p < first + count; p += run) {
      run = std::min(first + count - p, across.out - p % across.out);
      for (int64_t i = 0; i < run; ++i)
        *offsets++ = static_cast<int32_t>(line - lines + i * across.step.stride * pixel_step_);
      const int64_t left = across.source(p % across.out, 0), cells = cells_under(run);
      for (int64_t filter_row = 0; filter_row < taps_ / across.taps; ++filter_row, line += line_) {
        const float* source = row_under(p / across.out, filter_row);
        const int64_t begin = std::clamp<int64_t>(-left, 0, cells);
        const int64_t end = source ? std::clamp(across.in - left, begin, cells) : begin;
        std::fill(line, line + begin * pixel_step_, 0.F);
        std::fill(line + end * pixel_step_, line + cells * pixel_step_, 0.F);
        if (begin == end) continue;
        // A line with no gaps on either side is copied as one long pixel.
        const int64_t together = channels == pixel_step_ && groups_ == 1 ? end - begin : 1;
        kernels_.copy_pixels(source + (left + begin) * channels + group * inputs_, channels,
                             (end - begin) / together, inputs_ * together, line + begin * pixel_step_,
                             pixel_step_);
      }
    }
  }

  const kernels::Kernels& kernels_;
  const float *x_, *g_;
  int64_t groups_, inputs_, outputs_, taps_;
  std::array<Axis, 3> axes_;
  /// In the copy of the input: the floats in a pixel, in a line, and in all of a block's lines.
  int64_t pixel_step_, line_, lines_;
};

}  // namespace

Types FilterGradient::infer(Inputs in) const {
  require_dtype(in[0], DType::f32, "the input");
  require_dtype(in[1], DType::f32, "the gradient");
  return {{DType::f32, filter}};
}

void FilterGradient::run(const Call& call) const {
  Context& context = call.context();
  const FilterSums job(*this, call);
  const int64_t size = filter.count(), pixels = call.input(1).count() / filter[0];
  const int64_t units = job.is_depthwise() && pixels > 0 ? pixels / job.row_pixels() : pixels;
  const int64_t shares =
      static_cast<double>(pixels) * static_cast<double>(size) > 1e6 ? context.threads() : 1;
  const int64_t step = round_up(size, 16) + round_up(job.scratch(), 16);
  float* const sums = context.scratch(step * shares);
  context.parallel(shares, [&](int64_t share, int) {
    float* const own = sums + share * step;
    std::fill_n(own, size, 0.F);
    const int64_t begin = units * share / shares, end = units * (share + 1) / shares;
    if (job.is_depthwise()) return job.add_rows(begin, end, own);
    job.add_pixels(begin, end, own, own + round_up(size, 16));
  });
  for (int64_t share = 1; share < shares; ++share) {
    context.kernels().pass({kernels::Function::add, 0, 0, sums, sums, 1, size, sums + share * step, 0, 1});
  }
  const int64_t groups = job.is_depthwise() ? 1 : conv.groups, outputs = filter[0] / groups,
                inputs = filter[1], taps = filter.count(2, filter.rank());
  // Each group is turned into [outputs][inputs][taps]: at once if it has one tap, else input by input.
  const int64_t terms = inputs * taps, turns = taps == 1 ? 1 : inputs;
  for (int64_t i = 0; i < groups * turns; ++i) {
    const int64_t at = i / turns * terms * outputs, input = i % turns;
    context.kernels().transpose(sums + at + input * outputs, turns * outputs, terms / turns, outputs, nullptr,
                                call.output().data<float>() + at + input * taps, terms);
  }
}

}  // namespace sampan
