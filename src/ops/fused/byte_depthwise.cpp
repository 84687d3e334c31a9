// Depthwise convolution of a quantized map.
#include <cstring>

#include "ops/fused/cores.h"
#include "ops/fused/stages.h"

namespace sampan::fused {
namespace {

class ByteDepthwise final : public Core {
 public:
  ByteDepthwise(kernels::Packer& packer, const Conv& conv, const Filter& filter, const Code& input)
      : conv_(conv), filter_(filter.taps.shape()), dots_(*packer.kernels().integers) {
    const int64_t channels = conv.groups, lanes = dots_.lanes, side = filter_[2], stack = dots_.stacked_rows;
    const int64_t rows = 1 + ceil_div(side, stack) * side;
    packed_ = packer.take(2 * channels + round_up(channels, lanes) * rows);
    std::ranges::copy(filter.scales, packed_.get());
    std::ranges::copy(filter.bias, packed_.get() + channels);
    for (int64_t c = 0; c < channels; ++c) padding_.push_back(static_cast<uint8_t>(input.zero(c)));

    std::vector<int32_t> words(rows);
    for (int64_t lane = 0; lane < round_up(channels, lanes); ++lane) {
      const int64_t first = lane / lanes * lanes, c = std::min(first, channels - lanes) + lane % lanes;
      const int8_t* const taps = filter.taps.data<int8_t>() + c * side * side;
      std::ranges::fill(words, 0);
      for (int64_t i = 0; i < side * side; ++i) {
        const int64_t y = i / side;
        words[0] -= taps[i] * (padding_[c] - (stack == 1 ? 0 : dots_.offset));
        words[1 + y / stack * side + i % side] |=
            stack == 1 ? taps[i]
                       : static_cast<int32_t>(uint32_t{static_cast<uint8_t>(taps[i])} << y % stack * 8);
      }
      for (int64_t r = 0; r < rows; ++r) {
        float* const to = packed_.get() + 2 * channels + first * rows + r * lanes + lane % lanes;
        *to = static_cast<float>(words[r]);
        if (stack > 1) std::memcpy(to, &words[r], sizeof *to);
      }
    }
  }

  Shape shape(Inputs in) const override {
    return shape_of_product(conv_, {DType::f32, in[0].shape}, filter_);
  }

  std::unique_ptr<Stage> stage(Inputs, const Extent& from, const Extent& to) const override {
    return std::make_unique<Ready>(*this, from, to);
  }

  double flops() const override { return 2.0 * static_cast<double>(filter_.count(2, 4)); }
  std::string describe() const override {
    return describe_conv(conv_.window, filter_, conv_.groups) + " int8";
  }

 private:
  class Ready final : public SlidingStage {
   public:
    Ready(const ByteDepthwise& core, const Extent& from, const Extent& to)
        : SlidingStage(core.conv_.window, core.filter_[2], core.filter_[3], from, to), core_(core) {
      weight_bytes = 4 * core.filter_.count() / core.dots_.stacked_rows;
      least_rows = 4;
      finishes = takes_bytes = true;
      takes_addend = false;
    }

    int64_t scratch(int64_t) const override { return table_floats() + ceil_div(from_.row(), 4); }

    void compute(const Job& job) const override {
      const int64_t channels = from_.channels;
      auto* const padding = reinterpret_cast<uint8_t*>(job.scratch + table_floats());
      const int64_t top = job.rows.begin * down_.stride - down_.before;
      if (top < 0 || top + (job.rows.count() - 1) * down_.stride + taps_y_ > from_.height) {
        for (int64_t x = 0; x < from_.width; ++x)
          std::memcpy(padding + x * channels, core_.padding_.data(), channels);
      }
      const float* const packed = core_.packed_.get();
      slide<uint8_t>(job, padding, [&](int64_t y, const kernels::WindowOn<uint8_t>& window) {
        kernels::ByteDepthwise call{window, packed + 2 * channels, core_.padding_.data(),
                                    job.dot_sink(to_, y, 0)};
        call.sink.scales = packed;
        call.sink.bias = packed + channels;
        core_.dots_.depthwise(call);
      });
    }

   private:
    const ByteDepthwise& core_;
  };

  Conv conv_;
  Shape filter_;
  const kernels::Dots& dots_;
  /// The scales, the bias and the filter.
  std::shared_ptr<float> packed_;
  std::vector<uint8_t> padding_;
};

}  // namespace

bool has_byte_depthwise(const kernels::Kernels& kernels, const Conv& conv, const Shape& filter) {
  const int64_t side = filter[2], stride = conv.window[1].stride;
  return filter[0] == conv.groups && filter[1] == 1 && conv.groups >= kernels.integers->lanes &&
         filter[3] == side && (((side == 3 || side == 5) && stride <= 2) || (side == 7 && stride == 1)) &&
         conv.window[0].dilation == 1 && conv.window[1].dilation == 1;
}

CorePointer byte_depthwise(kernels::Packer& packer, const Conv& conv, const Filter& filter,
                           const Code& input) {
  return std::make_shared<ByteDepthwise>(packer, conv, filter, input);
}

}  // namespace sampan::fused
