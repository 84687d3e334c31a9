// Convolutions and linear layers as products.
#include <algorithm>

#include "ops/fused/cores.h"
#include "ops/fused/stages.h"
#include "ops/fused/winograd.h"
#include "ops/math/matmul.h"

namespace sampan::fused {
namespace {

using kernels::Pixels;
using kernels::Sink;
using kernels::Weights;

/// What the two forms of a product's stage share: one matrix for each group of channels.
class ProductStage : public Stage {
 protected:
  ProductStage(std::span<const Weights> groups, const Extent& to) : groups_(groups), to_(to) {
    weight_bytes = std::ssize(groups) * groups[0].bytes();
    row_work = static_cast<double>(to.row() * groups[0].terms());
    least_rows = ceil_div(least_pixels(weight_bytes), to.width);
    finishes = true;
    spreads = groups.size() > 1 || groups[0].panels() > 1;
  }

  /// The output rows from `y` on. Each group's pixels lie `group_step` after the last one's.
  void multiply(const Job& job, Pixels pixels, int64_t y, int64_t group_step) const {
    const int64_t columns = groups_[0].columns(), groups = std::ssize(groups_);
    job.spread_products(groups, groups_[0].panels(), [&](int64_t g, kernels::Share share, float* scratch) {
      Pixels own = pixels;
      own.data += g * group_step;
      const Sink sink{.c = job.out + (y - job.rows.begin) * to_.row() + g * columns,
                      .c_step = to_.channels,
                      .addend = job.addend ? job.addend->row(y) + g * columns : nullptr,
                      .addend_step = to_.channels,
                      .activation = job.activation};
      groups_[g].multiply(own, sink, scratch, job.upcoming, share);
    });
  }

  /// How many rows from `y` on can go in one product.
  static int64_t run(const Job& job, int64_t y) {
    return std::min(job.rows.end - y, job.addend ? job.addend->run(y) : INT64_MAX);
  }

  int64_t product_scratch(int64_t rows) const { return round_up(groups_[0].scratch(rows * to_.width), 16); }

  std::span<const Weights> groups_;
  Extent to_;
};

/// Each output pixel is its input pixel times the weights, so the rows are read where they lie.
class PointStage final : public ProductStage {
 public:
  PointStage(std::span<const Weights> groups, const Extent& to) : ProductStage(groups, to) {
    is_local = true;
  }

  int64_t scratch(int64_t rows) const override { return product_scratch(rows); }

  void compute(const Job& job) const override {
    const int64_t terms = groups_[0].terms();
    for (int64_t y = job.rows.begin, count = 0; y < job.rows.end; y += count) {
      count = std::min(run(job, y), job.in[0].run(y));
      multiply(job, {job.in[0].row(y), count * to_.width, terms * std::ssize(groups_)}, y, terms);
    }
  }
};

/// Copies the rows under a band, with their padding, so that every tap is at a fixed offset from its pixel.
class WindowStage final : public ProductStage {
 public:
  /// For a planar input, `from` is as if it were not.
  WindowStage(std::span<const Weights> groups, const Extent& from, const Extent& to, const Window& window,
              int64_t taps_y, int64_t taps_x, bool planar)
      : ProductStage(groups, to),
        from_(from),
        rows_(window, taps_y, taps_x, from, to),
        planar_(planar),
        padded_row_(round_up(Shape{rows_.width, from.channels}.count(), 16)) {
    reads_whole = planar;
    least_rows = std::max(least_rows, rows_.least_rows());
    require<UnsupportedError>(Shape{rows_.count(1), padded_row_}.count() <= INT32_MAX,
                              "the filter spans more than 2^31 elements of its input");
    const int64_t channels = from.channels / std::ssize(groups);
    run_ = planar ? 1 : groups.size() == 1 && rows_.across.dilation == 1 ? taps_x * channels : channels;
    offsets_.reserve(taps_y * taps_x * channels);
    for (int64_t i = 0; i < taps_y; ++i) {
      for (int64_t j = 0; j < taps_x; ++j) {
        const int64_t tap = i * rows_.down.dilation * padded_row_ + j * rows_.across.dilation * pixel_step();
        for (int64_t c = 0; c < channels; ++c)
          offsets_.push_back(static_cast<int32_t>(tap + c * channel_step()));
      }
    }
  }

  Rows needs(Rows rows) const override { return rows_under(rows, rows_.down, rows_.taps_y, from_.height); }
  int64_t scratch(int64_t rows) const override {
    return product_scratch(rows) + Shape{rows_.count(rows), padded_row_}.count();
  }

  void compute(const Job& job) const override {
    float* const padded = job.scratch + product_scratch(job.rows.count());
    const int64_t rows = rows_.count(job.rows.count());
    for (int64_t r = 0; r < rows; ++r) {
      copy_row(job, rows_.source(job.rows.begin, r), padded + r * padded_row_);
    }
    if (planar_ && job.upcoming) announce_planes(job);
    for (int64_t y = job.rows.begin, count = 0; y < job.rows.end; y += count) {
      count = run(job, y);
      const Pixels pixels{padded + (y - job.rows.begin) * rows_.row_stride * padded_row_,
                          count * to_.width,
                          rows_.across.stride * pixel_step(),
                          to_.width,
                          rows_.row_stride * padded_row_,
                          offsets_.data(),
                          run_};
      multiply(job, pixels, y, from_.channels / std::ssize(groups_) * channel_step());
    }
  }

 private:
  int64_t pixel_step() const { return planar_ ? 1 : from_.channels; }
  int64_t channel_step() const { return planar_ ? rows_.width : 1; }

  /// The band knows nothing of planes, so the next rows' addresses come from here.
  void announce_planes(const Job& job) const {
    const Rows fresh{needs(job.rows).end, needs({job.rows.end, job.rows.end + job.rows.count()}).end};
    for (int64_t plane = 0; plane < from_.channels && fresh.count() > 0; ++plane) {
      job.upcoming->add(job.in[0].row(0) + (plane * from_.height + fresh.begin) * from_.width,
                        4 * fresh.count() * from_.width);
    }
  }

  void copy_row(const Job& job, int64_t y, float* to) const {
    const int64_t before = rows_.before, count = rows_.real, step = pixel_step();
    if (y < 0 || y >= from_.height || count == 0) {
      std::fill_n(to, padded_row_, 0.F);
      return;
    }
    for (int64_t plane = 0; plane < (planar_ ? from_.channels : 1); ++plane, to += rows_.width) {
      const float* from =
          planar_ ? job.in[0].row(0) + (plane * from_.height + y) * from_.width : job.in[0].row(y);
      std::fill_n(to, before * step, 0.F);
      job.kernels.copy_pixels(from, 0, 1, count * step, to + before * step, 0);
      std::fill(to + (before + count) * step, to + rows_.width * step, 0.F);
    }
  }

  Extent from_;
  PaddedRows rows_;
  bool planar_;
  int64_t padded_row_;
  int64_t run_;
  std::vector<int32_t> offsets_;
};

class Convolution final : public Core {
 public:
  Convolution(kernels::Packer& packer, const Conv& conv, const Filter& filter, ConvForm form)
      : conv_(conv), filter_(filter.taps.shape()), planar_(form.planar) {
    const Tensor taps = is_row_major(filter.taps) ? filter.taps : filter.taps.clone();
    const int64_t columns = filter_[0] / conv.groups, channels = filter_[1];
    const int64_t cells = filter_.count(2, 4);
    groups_.reserve(conv.groups);
    for (int64_t first = 0; first < filter_[0]; first += columns) {
      groups_.emplace_back(packer,
                           Weights::Source{.data = taps.strided({}, {}, first * channels * cells).raw(),
                                           .taps = cells,
                                           .channels = channels,
                                           .columns = columns,
                                           .tap_step = 1,
                                           .channel_step = cells,
                                           .column_step = channels * cells,
                                           .scales = part_of(filter.scales, first),
                                           .bias = part_of(filter.bias, first),
                                           .run = planar_ ? 1 : channels,
                                           .many_pixels = form.many_pixels && !planar_});
    }
    if (form.may_transform && !planar_ && Winograd::suits(conv, filter_))
      winograd_ = std::make_unique<Winograd>(packer, groups_[0], filter_);
  }

  Shape shape(Inputs in) const override {
    const Shape& x = in[0].shape;
    return shape_of_product(conv_, {in[0].dtype, planar_ ? Shape{x[0], x[2], x[3], x[1]} : x}, filter_);
  }

  std::unique_ptr<Stage> stage(Inputs, const Extent& given, const Extent& to) const override {
    const Extent from = planar_ ? Extent{given.images, given.width, given.channels, given.height} : given;
    const bool is_pointwise =
        filter_.count(2, 4) == 1 && conv_.window[0].stride == 1 && conv_.window[1].stride == 1;
    if (!planar_ && is_pointwise && from.height == to.height && from.width == to.width)
      return std::make_unique<PointStage>(groups_, to);
    if (auto stage = winograd_ ? winograd_->stage(conv_.window, from, to) : nullptr) return stage;
    return std::make_unique<WindowStage>(groups_, from, to, conv_.window, filter_[2], filter_[3], planar_);
  }

  Growth growth() const override { return growth_of(conv_.window, filter_, conv_.groups); }
  double flops() const override { return 2.0 * static_cast<double>(groups_[0].terms()); }
  std::string describe() const override { return describe_conv(conv_.window, filter_, conv_.groups); }

 private:
  Conv conv_;
  Shape filter_;
  bool planar_;
  std::vector<Weights> groups_;
  std::unique_ptr<Winograd> winograd_;
};

class Linear final : public Core {
 public:
  Linear(kernels::Packer& packer, const Filter& filter, bool many_pixels)
      : weights_(packer, {.data = filter.taps.raw(),
                          .channels = filter.taps.shape()[0],
                          .columns = filter.taps.shape()[1],
                          .channel_step = filter.taps.strides()[0],
                          .column_step = filter.taps.strides()[1],
                          .scales = part_of(filter.scales, 0),
                          .bias = part_of(filter.bias, 0),
                          .run = filter.taps.shape()[0],
                          .many_pixels = many_pixels}) {}

  Shape shape(Inputs in) const override {
    return shape_of_product(MatMul{}, in[0], {weights_.terms(), weights_.columns()});
  }

  std::unique_ptr<Stage> stage(Inputs, const Extent&, const Extent& to) const override {
    return std::make_unique<PointStage>(std::span(&weights_, 1), to);
  }

  double flops() const override { return 2.0 * static_cast<double>(weights_.terms()); }
  std::string describe() const override { return text("linear {}>{}", weights_.terms(), weights_.columns()); }

 private:
  Weights weights_;
};

}  // namespace

CorePointer convolution(kernels::Packer& packer, const Conv& conv, const Filter& filter, ConvForm form) {
  const Shape& shape = filter.taps.shape();
  if (!form.planar && shape[1] == 1 && shape[0] == conv.groups) return depthwise(packer, conv, filter);
  return std::make_shared<Convolution>(packer, conv, filter, form);
}

CorePointer linear(kernels::Packer& packer, const Filter& filter, bool many_pixels) {
  return std::make_shared<Linear>(packer, filter, many_pixels);
}

}  // namespace sampan::fused
