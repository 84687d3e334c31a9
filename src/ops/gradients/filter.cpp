// A filter's gradient is a sum over all output pixels of the pixel's gradient times the window under it. Each
// thread sums a share of the pixels into a filter of its own, laid out as [outputs][taps][inputs].
#include <algorithm>
#include <array>

#include "kernels/kernels.h"
#include "kernels/matmul.h"
#include "ops/conv.h"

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
    for (int i = 0; i < count; ++i) {
      Axis& axis = axes_[3 - count + i];
      axis = {call.input(0).shape()[i + 1], call.input(1).shape()[i + 1], op.filter[i + 2],
              op.conv.window[i]};
      is_pointwise_ &= axis.taps == 1 && axis.step == Stepping{} && axis.in == axis.out;
    }
  }

  bool is_depthwise() const { return inputs_ == 1 && outputs_ == 1; }
  int64_t row_pixels() const { return axes_[2].out; }
  int64_t scratch() const {
    return kernels::multiply_scratch + block * (outputs_ + (is_pointwise_ ? 0 : taps_ * inputs_));
  }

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

  void add_pixels(int64_t begin, int64_t end, float* sums, float* scratch) const {
    float* const turned = scratch + kernels::multiply_scratch;
    float* const windows = turned + block * outputs_;
    const int64_t terms = taps_ * inputs_;
    for (int64_t first = begin; first < end; first += block) {
      const int64_t count = std::min(block, end - first);
      for (int64_t g = 0; g < groups_; ++g) {
        kernels_.transpose(g_ + (first * groups_ + g) * outputs_, groups_ * outputs_, count, outputs_,
                           nullptr, turned, block);
        if (!is_pointwise_) gather_windows(first, count, g, windows);
        const kernels::Matrix under =
            is_pointwise_ ? kernels::Matrix{x_ + (first * groups_ + g) * inputs_, groups_ * inputs_}
                          : kernels::Matrix{windows, terms};
        kernels::multiply(
            kernels_,
            {outputs_, count, terms, {turned, block}, under, sums + g * outputs_ * terms, terms, true},
            scratch);
      }
    }
  }

 private:
  /// Pixels at a time. It is no power of two, so that the turned gradient's rows fall in different cache
  /// sets.
  static constexpr int64_t block = 208;

  /// The input row under a row of the output, for one of the filter's rows; null in the padding.
  const float* row_under(int64_t row, int64_t filter_row) const {
    const int64_t y = axes_[1].source(row % axes_[1].out, filter_row % axes_[1].taps);
    const int64_t z = axes_[0].source(row / axes_[1].out % axes_[0].out, filter_row / axes_[1].taps);
    if (y < 0 || y >= axes_[1].in || z < 0 || z >= axes_[0].in) return nullptr;
    return x_ + ((row / axes_[1].out / axes_[0].out * axes_[0].in + z) * axes_[1].in + y) * axes_[2].in *
                    groups_ * inputs_;
  }

  void gather_windows(int64_t first, int64_t count, int64_t group, float* out) const {
    const Axis& across = axes_[2];
    const int64_t terms = taps_ * inputs_, channels = groups_ * inputs_, stride = across.step.stride;
    std::fill_n(out, count * terms, 0.F);
    for (int64_t p = first, run = 0; p < first + count; p += run) {
      const int64_t column = p % across.out;
      run = std::min(first + count - p, across.out - column);
      for (int64_t tap = 0; tap < taps_; ++tap) {
        const float* source = row_under(p / across.out, tap / across.taps);
        const int64_t left = across.source(column, tap % across.taps);
        const int64_t begin = ceil_div(std::max<int64_t>(-left, 0), stride);
        const int64_t end = std::min(run, ceil_div(std::max<int64_t>(across.in - left, 0), stride));
        if (!source || begin >= end) continue;
        kernels_.copy_pixels(source + (left + begin * stride) * channels + group * inputs_, stride * channels,
                             end - begin, inputs_, out + (p - first + begin) * terms + tap * inputs_, terms);
      }
    }
  }

  const kernels::Kernels& kernels_;
  const float *x_, *g_;
  int64_t groups_, inputs_, outputs_, taps_;
  std::array<Axis, 3> axes_;
  bool is_pointwise_ = true;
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
  const int64_t outputs = filter[0], inputs = filter[1], taps = size / outputs / inputs;
  const Shape shape{outputs, inputs, taps};
  const Shape strides = job.is_depthwise() ? Shape{1, 1, outputs} : Shape{taps * inputs, 1, inputs};
  copy_elements(Tensor::borrow(DType::f32, {size}, sums).strided(shape, strides),
                call.output().reshaped(shape));
}

}  // namespace sampan
