// Each direction is two passes, one to sum and one to apply, and both are bound by memory.
#include "ops/nn/batch_norm.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/kernels.h"
#include "ops/gradients/backward.h"
#include "ops/math/elementwise.h"
#include "ops/math/reduce.h"
#include "ops/tensor/views.h"

namespace sampan {
namespace {

/// For each channel, the mean of u = a - a_centre, and then that of u * (b - b_centre). Short runs are summed
/// in float, and the runs in double.
std::vector<double> moments(const Context& context, const Tensor& a, const float* a_centre, const Tensor& b,
                            const float* b_centre) {
  const int64_t channels = a.shape().back(), pixels = a.count() / channels;
  const int64_t shares = a.count() > 65536 ? context.threads() : 1;
  std::vector<double> totals(2 * channels * shares);
  context.parallel(shares, [&](int64_t share, int) {
    constexpr int64_t run = 256;
    std::vector<float> sums(2 * channels);
    for (int64_t p = pixels * share / shares, end = pixels * (share + 1) / shares; p < end; p += run) {
      context.kernels().add_moments({a.data<float>() + p * channels, a_centre, b.data<float>() + p * channels,
                                     b_centre, std::min(run, end - p), channels, sums.data(),
                                     sums.data() + channels});
      for (int64_t i = 0; i < 2 * channels; ++i)
        totals[share * 2 * channels + i] += std::exchange(sums[i], 0);
    }
  });
  for (int64_t i = 2 * channels; i < std::ssize(totals); ++i) totals[i % (2 * channels)] += totals[i];
  totals.resize(2 * channels);
  for (double& total : totals) total /= static_cast<double>(pixels);
  return totals;
}

/// In blocks from the last to the first, since the sums have left the last ones in the cache.
void rescale(const Context& context, const kernels::Rescaling& whole) {
  const int64_t block = ceil_div(1 << 16, whole.channels);
  context.parallel_ranges(whole.pixels, whole.channels, [&](int64_t begin, int64_t end) {
    for (; end > begin; end -= block) {
      kernels::Rescaling part = whole;
      part.pixels = std::min(block, end - begin);
      const int64_t at = (end - part.pixels) * whole.channels;
      part.x += at;
      part.out += at;
      if (part.g) part.g += at;
      context.kernels().rescale(part);
    }
  });
}

}  // namespace

Types BatchNorm::infer(Inputs in) const {
  const Type& x = in[0];
  require(x.rank() >= 2 && x.dtype == DType::f32,
          "the input must be float32 with two axes or more, but is {}", x);
  require(x.shape.count() != 0, "the batch {} is empty, so it has no mean", x);
  for (int i = 1; i <= 2; ++i) {
    require(in[i].dtype == x.dtype && in[i].rank() == 1 && may_equal(in[i].shape[0], x.shape.back()),
            "the {} {} does not suit {} channels of {}; check the data format (NCHW or NHWC)",
            i == 1 ? "scale" : "bias", in[i], x.shape.back(), x.dtype);
  }
  return {{x.dtype, x.shape}, {x.dtype, in[1].shape}, {x.dtype, in[1].shape}};
}

void BatchNorm::run(const Call& call) const {
  const Tensor& x = call.input(0);
  const int64_t channels = x.shape().back(), pixels = x.count() / channels;
  // Summing about a rough mean, from pixels all over the batch, keeps the variance from cancelling.
  float *const mean = call.output(1).data<float>(), *const variances = call.output(2).data<float>();
  const int64_t samples = std::min<int64_t>(pixels, 17);
  std::fill_n(mean, channels, 0.F);
  for (int64_t i = 0; i < samples; ++i) {
    const float* pixel = x.data<float>() + (2 * i + 1) * pixels / (2 * samples) * channels;
    for (int64_t c = 0; c < channels; ++c) mean[c] += pixel[c] / static_cast<float>(samples);
  }
  const std::vector<double> means = moments(call.context(), x, mean, x, mean);
  const float* const scale = call.input(1).data<float>();
  std::vector<float> gain(channels);
  for (int64_t c = 0; c < channels; ++c) {
    const double variance = std::max(means[channels + c] - means[c] * means[c], 0.0);
    mean[c] = static_cast<float>(mean[c] + means[c]);
    variances[c] = static_cast<float>(variance);
    gain[c] = static_cast<float>(scale[c] / std::sqrt(variance + epsilon));
  }
  rescale(call.context(), {x.data<float>(), mean, gain.data(), call.input(2).data<float>(), nullptr, nullptr,
                           pixels, channels, call.output().data<float>()});
}

Values BatchNorm::expand(const Values& in) const {
  const auto mean_of = [](Value v) { return reduce(Reduce::mean, flatten(v, 0, -2), {0}, false); };
  const Value mean = mean_of(in[0]), centred = in[0] - mean, variance = mean_of(centred * centred);
  return {centred * (in[1] * unary(Unary::rsqrt, variance + epsilon)) + in[2], mean, variance};
}

void BatchNormGradient::run(const Call& call) const {
  const Tensor &g = call.input(0), &x = call.input(1);
  const int64_t channels = x.shape().back(), pixels = x.count() / channels;
  const float *scale = call.input(2).data<float>(), *mean = call.input(3).data<float>(),
              *variance = call.input(4).data<float>();
  float *scale_gradient = call.output(1).data<float>(), *bias_gradient = call.output(2).data<float>();
  std::vector<float> x_scale(channels), shift(channels), g_scale(channels);
  const std::vector<double> means = moments(call.context(), g, shift.data(), x, mean);
  for (int64_t c = 0; c < channels; ++c) {
    const double inverse = 1 / std::sqrt(variance[c] + epsilon), gain = scale[c] * inverse;
    scale_gradient[c] = static_cast<float>(means[channels + c] * inverse * static_cast<double>(pixels));
    bias_gradient[c] = static_cast<float>(means[c] * static_cast<double>(pixels));
    g_scale[c] = static_cast<float>(gain);
    shift[c] = static_cast<float>(-gain * means[c]);
    x_scale[c] = static_cast<float>(-gain * inverse * inverse * means[channels + c]);
  }
  rescale(call.context(), {x.data<float>(), mean, x_scale.data(), shift.data(), g.data<float>(),
                           g_scale.data(), pixels, channels, call.output().data<float>()});
}

Kept BatchNorm::keeps(const Backward&) const { return {.inputs = 0b11, .outputs = 0b110}; }

Values BatchNorm::gradient(const Backward& b) const {
  return apply_all(BatchNormGradient{epsilon}, {b.gradient(), b.in[0], b.in[1], b.out[1], b.out[2]});
}

}  // namespace sampan
