// Convolutions and linear layers in int8, bfloat16 or float16.
#include <algorithm>

#include "kernels/dot_weights.h"
#include "ops/fused/cores.h"
#include "ops/fused/stages.h"
#include "ops/math/matmul.h"

namespace sampan::fused {
namespace {

using kernels::DotWeights;

/// What a narrow product reads.
enum class Feed : uint8_t { floats, bytes, rows_to_quantize };

struct Packed {
  std::vector<DotWeights> groups;
  Feed feed = Feed::floats;
  Window window{{}, {}};
  /// [outputs, inputs of a group, taps down, taps across]
  Shape filter;
  /// One pixel of it, in words.
  std::vector<float> padding;
};

/// Makes words of the rows under a band, with their padding, unless the map's bytes will do as they are.
class NarrowStage final : public Stage {
 public:
  NarrowStage(const Packed& packed, const Extent& from, const Extent& to)
      : packed_(packed),
        dots_(packed.groups[0].dots()),
        from_(from),
        to_(to),
        rows_(packed.window, packed.filter[2], packed.filter[3], from, to),
        pixel_(std::ssize(packed.padding)) {
    const int64_t groups = std::ssize(packed.groups), words = packed.groups[0].words(),
                  taps_x = packed.filter[3];
    weight_bytes = groups * packed.groups[0].bytes();
    row_work = static_cast<double>(to.row() * words * packed.filter.count(2, 4));
    least_rows = std::max(ceil_div(least_pixels(weight_bytes), to.width), rows_.least_rows());
    finishes = true;
    takes_bytes = packed.feed != Feed::floats;
    spreads = groups > 1 || packed.groups[0].panels() > 1;
    is_local = packed.filter.count(2, 4) == 1 && from.height == to.height && from.width == to.width &&
               rows_.down.stride == 1 && rows_.across.stride == 1;
    in_place_ = is_local && packed.feed == Feed::bytes && dots_.terms == 4 && dots_.offset == 0 &&
                pixel_ * 4 == from.channels;
    if (is_local) return;
    require<UnsupportedError>(Shape{rows_.count(1), rows_.width, pixel_}.count() <= INT32_MAX,
                              "the filter spans more than 2^31 elements of its input");
    const bool joins_taps = groups == 1 && rows_.across.dilation == 1;
    run_ = joins_taps ? taps_x * words : words;
    for (int64_t i = 0; i < rows_.taps_y; ++i) {
      for (int64_t j = 0; j < (joins_taps ? 1 : taps_x); ++j)
        offsets_.push_back(static_cast<int32_t>(
            (i * rows_.down.dilation * rows_.width + j * rows_.across.dilation) * pixel_));
    }
  }

  Rows needs(Rows rows) const override {
    return is_local ? rows : rows_under(rows, rows_.down, rows_.taps_y, from_.height);
  }

  int64_t scratch(int64_t rows) const override {
    if (in_place_) return 0;
    return words_of(rows) +
           (packed_.feed == Feed::rows_to_quantize ? rows * to_.width + ceil_div(from_.channels, 4) : 0);
  }

  void compute(const Job& job) const override {
    const int64_t row = rows_.width * pixel_, groups = std::ssize(packed_.groups);
    float* const steps =
        packed_.feed == Feed::rows_to_quantize ? job.scratch + words_of(job.rows.count()) : nullptr;
    if (steps) {
      quantize_rows(job, steps);
    } else if (!in_place_) {
      for (int64_t r = 0; r < rows_.count(job.rows.count()); ++r)
        copy_row(job, rows_.source(job.rows.begin, r), job.scratch + r * row);
    }
    for (int64_t y = job.rows.begin, count = 0; y < job.rows.end; y += count) {
      count = std::min({job.rows.end - y, job.addend ? job.addend->run(y) : INT64_MAX,
                        in_place_ ? job.in[0].run(y) : INT64_MAX});
      const int64_t done = y - job.rows.begin;
      kernels::Pixels pixels{in_place_ ? job.in[0].row(y) : job.scratch + done * rows_.row_stride * row,
                             count * to_.width, rows_.across.stride * pixel_};
      if (!is_local) {
        pixels.row_pixels = to_.width;
        pixels.row_step = rows_.row_stride * row;
        pixels.offsets = offsets_.data();
        pixels.run = run_;
      }
      job.spread_products(groups, packed_.groups[0].panels(), [&](int64_t g, kernels::Share share, float*) {
        const DotWeights& weights = packed_.groups[g];
        kernels::Pixels own = pixels;
        own.data += g * weights.words();
        kernels::DotSink sink = job.dot_sink(to_, y, g * weights.columns());
        if (steps) sink.pixel_scales = steps + done * to_.width;
        weights.multiply(own, sink, job.upcoming, share);
      });
    }
  }

 private:
  int64_t words_of(int64_t rows) const { return Shape{rows_.count(rows), rows_.width, pixel_}.count(); }

  void copy_row(const Job& job, int64_t y, float* to) const {
    const auto pad = [&](int64_t first, int64_t end) {
      if (end > first)
        job.kernels.copy_pixels(packed_.padding.data(), 0, end - first, pixel_, to + first * pixel_, pixel_);
    };
    // A local stage may be given a whole batch as one tall image.
    if (!is_local && (y < 0 || y >= from_.height)) return pad(0, rows_.width);
    pad(0, rows_.before);
    pad(rows_.before + rows_.real, rows_.width);
    const int64_t channels = packed_.filter[1], size = packed_.feed == Feed::bytes ? 1 : 4;
    for (int64_t g = 0; g < std::ssize(packed_.groups) && rows_.real > 0; ++g) {
      dots_.prepare(job.in[0].bytes(y) + g * channels * size, from_.channels, rows_.real, channels,
                    to + rows_.before * pixel_ + g * packed_.groups[0].words(), pixel_);
    }
  }

  void quantize_rows(const Job& job, float* steps) const {
    const int64_t channels = from_.channels, pixels = job.rows.count() * to_.width;
    auto* const bytes = reinterpret_cast<uint8_t*>(steps + pixels);
    for (int64_t i = 0; i < pixels; ++i) {
      const float* const in = job.in[0].row(job.rows.begin + i / to_.width) + i % to_.width * channels;
      steps[i] = job.kernels.encode_row(in, channels, bytes);
      dots_.prepare(bytes, 0, 1, channels, job.scratch + i * pixel_, 0);
    }
  }

  const Packed& packed_;
  const kernels::Dots& dots_;
  Extent from_, to_;
  PaddedRows rows_;
  /// The words of a pixel.
  int64_t pixel_;
  bool in_place_ = false;
  int64_t run_ = 0;
  std::vector<int32_t> offsets_;
};

int as_byte(float zero) { return std::clamp(static_cast<int>(zero), 0, 255); }

/// The least and the largest byte in a map and its padding.
std::pair<int, int> bytes_read(const Code* code) {
  if (!code) return {0, 255};
  const auto [least, largest] = code->zero_range();
  return {as_byte(std::min(code->coding().low, least)), as_byte(std::max(code->coding().high, largest))};
}

class Narrow final : public Core {
 public:
  /// The filter is [outputs, inputs, 1, 1] for a linear layer.
  Narrow(kernels::Packer& packer, const NarrowForm& form, std::optional<Conv> conv, const Filter& filter)
      : conv_(std::move(conv)), dtype_(form.dtype) {
    const Shape &shape = filter.taps.shape(), &strides = filter.taps.strides();
    packed_.filter = shape;
    packed_.feed = form.dtype != DType::i8 ? Feed::floats : form.input ? Feed::bytes : Feed::rows_to_quantize;
    if (conv_) packed_.window = conv_->window;
    const int64_t groups = conv_ ? conv_->groups : 1, columns = shape[0] / groups, channels = shape[1];
    const auto source_of = [&](int64_t first, int64_t count) {
      return kernels::Weights::Source{.data = filter.taps.strided({}, {}, first * strides[0]).raw(),
                                      .taps = shape.count(2, 4),
                                      .channels = channels,
                                      .columns = count,
                                      .tap_step = 1,
                                      .channel_step = strides[1],
                                      .column_step = strides[0],
                                      .scales = part_of(filter.scales, first),
                                      .bias = part_of(filter.bias, first)};
    };
    const auto [low, high] = bytes_read(form.input.get());
    const kernels::Dots& dots =
        DotWeights::quickest(dots_for(packer.kernels(), form.dtype), source_of(0, shape[0]), low, high);
    const int64_t words = ceil_div(channels, dots.terms);
    packed_.padding.resize(groups * words);
    packed_.groups.reserve(groups);
    for (int64_t g = 0; g < groups; ++g) {
      const std::vector<float> zeros =
          form.input ? form.input->zeros(g * channels, channels) : std::vector(channels, 128.F);
      DotWeights::Source source{source_of(g * columns, columns)};
      if (form.dtype == DType::i8) {
        source.zeros = zeros.data();
        std::vector<uint8_t> padding(channels);
        std::ranges::transform(zeros, padding.begin(), as_byte);
        dots.prepare(padding.data(), 0, 1, channels, &packed_.padding[g * words], 0);
      }
      packed_.groups.emplace_back(packer, dots, source);
    }
  }

  Shape shape(Inputs in) const override {
    const Shape& f = packed_.filter;
    const Type x{DType::f32, in[0].shape};
    return conv_ ? shape_of_product(*conv_, x, f) : shape_of_product(MatMul{}, x, {f[1], f[0]});
  }

  std::unique_ptr<Stage> stage(Inputs, const Extent& from, const Extent& to) const override {
    return std::make_unique<NarrowStage>(packed_, from, to);
  }

  Growth growth() const override {
    return conv_ ? growth_of(conv_->window, packed_.filter, conv_->groups) : Growth::neither;
  }
  double flops() const override { return 2.0 * static_cast<double>(packed_.filter.count(1, 4)); }
  std::string describe() const override {
    const Shape& f = packed_.filter;
    return text("{} {}",
                conv_ ? describe_conv(conv_->window, f, conv_->groups) : text("linear {}>{}", f[1], f[0]),
                dtype_);
  }

 private:
  std::optional<Conv> conv_;
  DType dtype_;
  Packed packed_;
};

}  // namespace

const kernels::Dots* dots_for(const kernels::Kernels& kernels, DType dtype) {
  if (dtype == DType::i8) return kernels.integers;
  return dtype == DType::bf16 ? kernels.bfloats : dtype == DType::f16 ? kernels.halves : nullptr;
}

CorePointer narrow_convolution(kernels::Packer& packer, const NarrowForm& form, const Conv& conv,
                               Filter filter) {
  if (!is_row_major(filter.taps)) filter.taps = filter.taps.clone();
  filter.taps = filter.taps.strided(filter.taps.shape(), row_major_strides(filter.taps.shape()));
  const Shape& shape = filter.taps.shape();
  if (form.input && conv.groups > 1 && shape[1] == 1)
    return byte_depthwise(packer, conv, filter, *form.input);
  return std::make_shared<Narrow>(packer, form, conv, filter);
}

CorePointer narrow_linear(kernels::Packer& packer, const NarrowForm& form, Filter filter) {
  const Shape &shape = filter.taps.shape(), &strides = filter.taps.strides();
  filter.taps = filter.taps.strided({shape[1], shape[0], 1, 1}, {strides[1], strides[0], 1, 1});
  return std::make_shared<Narrow>(packer, form, std::nullopt, filter);
}

}  // namespace sampan::fused
