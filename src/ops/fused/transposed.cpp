// Transposed convolutions. Each row of the filter is a product that gives every input pixel `taps_x` output
// pixels, which are then put in their places.
#include <algorithm>

#include "ops/fused/cores.h"

namespace sampan::fused {
namespace {

using kernels::Weights;

struct Packed {
  int64_t groups = 1, taps_y = 1, taps_x = 1;
  /// For each row of the filter and each group: [inputs, taps_x * outputs].
  std::vector<Weights> rows{};
  /// Whether each output pixel comes from one tap, so that the products can hold the bias.
  bool is_tiling = false;
  std::vector<float> bias{};
};

class TransposedStage final : public Stage {
 public:
  TransposedStage(const Packed& packed, const Window& window, const Extent& from, const Extent& to)
      : packed_(packed),
        from_(from),
        to_(to),
        down_(window[0].resolved(from.height, packed.taps_y)),
        across_(window[1].resolved(from.width, packed.taps_x)),
        in_place_(packed.is_tiling && to.height == from.height * packed.taps_y &&
                  to.width == from.width * packed.taps_x) {
    weight_bytes = std::ssize(packed.rows) * packed.rows[0].bytes();
    row_work = static_cast<double>(weight_bytes * from.width) / static_cast<double>(4 * down_.stride);
    finishes = in_place_;
  }

  Rows needs(Rows rows) const override {
    const int64_t lowest = rows.begin + down_.before - (packed_.taps_y - 1) * down_.dilation;
    return {std::min(ceil_div(std::max<int64_t>(lowest, 0), down_.stride), from_.height),
            std::min((rows.end - 1 + down_.before) / down_.stride + 1, from_.height)};
  }

  int64_t scratch(int64_t) const override {
    return product_scratch() + (in_place_ ? 0 : from_.width * packed_.rows[0].columns());
  }

  void compute(const Job& job) const override {
    for (int64_t y = job.rows.begin; y < job.rows.end; ++y) {
      float* const out = job.out + (y - job.rows.begin) * to_.row();
      if (!in_place_) {
        scatter_row(job, y, out);
        continue;
      }
      const Weights& weights = packed_.rows[y % packed_.taps_y];
      weights.multiply({job.in[0].row(y / packed_.taps_y), from_.width, from_.channels},
                       {.c = out,
                        .c_step = weights.columns(),
                        .addend = job.addend ? job.addend->row(y) : nullptr,
                        .addend_step = weights.columns(),
                        .activation = job.activation},
                       job.scratch, job.upcoming);
    }
  }

 private:
  int64_t product_scratch() const { return round_up(packed_.rows[0].scratch(from_.width), 16); }

  void scatter_row(const Job& job, int64_t y, float* out) const {
    job.kernels.copy_pixels(packed_.bias.data(), 0, to_.width, to_.channels, out, to_.channels);
    float* const spread = job.scratch + product_scratch();
    const int64_t inputs = from_.channels / packed_.groups, outputs = to_.channels / packed_.groups;
    for (int64_t i = 0; i < packed_.taps_y; ++i) {
      const int64_t reach = y + down_.before - i * down_.dilation;
      if (reach < 0 || reach % down_.stride != 0 || reach / down_.stride >= from_.height) continue;
      for (int64_t g = 0; g < packed_.groups; ++g) {
        const Weights& weights = packed_.rows[i * packed_.groups + g];
        weights.multiply({job.in[0].row(reach / down_.stride) + g * inputs, from_.width, from_.channels},
                         {spread, weights.columns()}, job.scratch, job.upcoming);
        const float* from = spread;
        for (int64_t x = 0; x < from_.width; ++x) {
          for (int64_t j = 0; j < packed_.taps_x; ++j, from += outputs) {
            const int64_t column = x * across_.stride - across_.before + j * across_.dilation;
            if (column < 0 || column >= to_.width) continue;
            float* to = out + column * to_.channels + g * outputs;
            // A tiling product has brought the bias along.
            for (int64_t c = 0; c < outputs; ++c) to[c] = packed_.is_tiling ? from[c] : to[c] + from[c];
          }
        }
      }
    }
  }

  const Packed& packed_;
  Extent from_, to_;
  Stepping down_, across_;
  bool in_place_;
};

class Transposed final : public Core {
 public:
  Transposed(kernels::Packer& packer, const ConvTranspose& conv, const Filter& filter)
      : conv_(conv),
        filter_{DType::f32, filter.taps.shape()},
        packed_{conv.groups, filter_.shape[2], filter_.shape[3]} {
    const int64_t inputs = filter_.shape[0] / conv.groups, outputs = filter_.shape[1];
    packed_.is_tiling =
        conv.groups == 1 && conv.window == Window{{.stride = packed_.taps_y}, {.stride = packed_.taps_x}};
    packed_.bias = filter.bias;
    packed_.bias.resize(outputs * conv.groups);
    const Shape& strides = filter.taps.strides();
    for (int64_t i = 0; i < packed_.taps_y; ++i) {
      for (int64_t g = 0; g < conv.groups; ++g) {
        const Tensor matrix =
            filter.taps
                .strided({inputs, packed_.taps_x, outputs}, {strides[0], strides[3], strides[1]},
                         g * inputs * strides[0] + i * strides[2])
                .clone();
        std::vector<float> scales, bias;
        for (int64_t column = 0; column < packed_.taps_x * outputs; ++column) {
          const int64_t c = g * outputs + column % outputs;
          scales.push_back(filter.scales.empty() ? 1 : filter.scales[c]);
          bias.push_back(packed_.is_tiling ? packed_.bias[c] : 0);
        }
        packed_.rows.emplace_back(packer, Weights::Source{.data = matrix.raw(),
                                                          .channels = inputs,
                                                          .columns = std::ssize(scales),
                                                          .channel_step = std::ssize(scales),
                                                          .column_step = 1,
                                                          .scales = scales.data(),
                                                          .bias = bias.data(),
                                                          .run = inputs});
      }
    }
  }

  int inputs() const override { return 2; }

  Shape shape(Inputs in) const override {
    const Type* types[] = {&in[0], &filter_, in.has(1) ? &in[1] : nullptr};
    return conv_.infer(Inputs(std::span(types).first(in.has(1) ? 3 : 2)))[0].shape;
  }

  std::unique_ptr<Stage> stage(Inputs, const Extent& from, const Extent& to) const override {
    return std::make_unique<TransposedStage>(packed_, conv_.window, from, to);
  }

  double flops() const override {
    return 2.0 * static_cast<double>(packed_.rows[0].terms() * packed_.taps_y * packed_.taps_x) /
           static_cast<double>(conv_.window[0].stride * conv_.window[1].stride);
  }

  std::string describe() const override {
    return text("conv_transpose {}x{}/{} {}>{}", packed_.taps_y, packed_.taps_x, conv_.window[0].stride,
                filter_.shape[0], packed_.bias.size());
  }

 private:
  ConvTranspose conv_;
  Type filter_;
  Packed packed_;
};

}  // namespace

CorePointer transposed_convolution(kernels::Packer& packer, const ConvTranspose& conv, const Filter& filter) {
  return std::make_shared<Transposed>(packer, conv, filter);
}

}  // namespace sampan::fused
