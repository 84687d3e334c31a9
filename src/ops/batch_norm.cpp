// Each direction is two passes, one to sum and one to apply, and both are bound by memory.
#include "ops/batch_norm.h"

#include <algorithm>
#include <cmath>

#include "ops/elementwise.h"
#include "ops/gradients/backward.h"
#include "ops/reduce.h"
#include "ops/views.h"
#include "ops/widen.h"

namespace sampan {
namespace {

template <class T>
void add_moments(const T* __restrict a, const T* __restrict a_centre, const T* __restrict b,
                 const T* __restrict b_centre, int64_t pixels, int64_t channels, T* __restrict sums,
                 T* __restrict products) {
  // Four pixels for each trip to the sums.
  int64_t p = 0;
  for (; p + 4 <= pixels; p += 4, a += 4 * channels, b += 4 * channels) {
    for (int64_t c = 0; c < channels; ++c) {
      T sum = 0, product = 0;
#pragma GCC unroll 4
      for (int i = 0; i < 4; ++i) {
        const T u = a[i * channels + c] - a_centre[c];
        sum += u;
        product += u * (b[i * channels + c] - b_centre[c]);
      }
      sums[c] += sum;
      products[c] += product;
    }
  }
  for (; p < pixels; ++p, a += channels, b += channels) {
    for (int64_t c = 0; c < channels; ++c) {
      sums[c] += a[c] - a_centre[c];
      products[c] += (a[c] - a_centre[c]) * (b[c] - b_centre[c]);
    }
  }
}

/// For each channel, the mean of u = a - a_centre, and then that of u * (b - b_centre). Short runs are summed
/// in `T`, and the runs in double.
template <class T>
std::vector<double> moments(const Context& context, const Tensor& a, const T* a_centre, const Tensor& b,
                            const T* b_centre) {
  const int64_t channels = a.shape().back(), pixels = a.count() / channels;
  const int64_t shares = a.count() > 65536 ? context.threads() : 1;
  std::vector<double> totals(2 * channels * shares);
  context.parallel(shares, [&](int64_t share, int) {
    constexpr int64_t run = 256;
    std::vector<T> sums(2 * channels);
    for (int64_t p = pixels * share / shares, end = pixels * (share + 1) / shares; p < end; p += run) {
      add_moments(a.data<T>() + p * channels, a_centre, b.data<T>() + p * channels, b_centre,
                  std::min(run, end - p), channels, sums.data(), sums.data() + channels);
      for (int64_t i = 0; i < 2 * channels; ++i)
        totals[share * 2 * channels + i] += std::exchange(sums[i], 0);
    }
  });
  for (int64_t i = 2 * channels; i < std::ssize(totals); ++i) totals[i % (2 * channels)] += totals[i];
  totals.resize(2 * channels);
  for (double& total : totals) total /= static_cast<double>(pixels);
  return totals;
}

/// out = (x - centre) * scale + shift + g * g_scale, where `g` may be null.
template <class T>
void combine(const T* __restrict x, const T* __restrict g, int64_t pixels, int64_t channels,
             const T* __restrict centre, const T* __restrict scale, const T* __restrict shift,
             const T* __restrict g_scale, T* __restrict out) {
  for (int64_t at = 0; at < pixels * channels; at += channels) {
    if (g) {
      for (int64_t c = 0; c < channels; ++c)
        out[at + c] = (x[at + c] - centre[c]) * scale[c] + shift[c] + g[at + c] * g_scale[c];
    } else {
      for (int64_t c = 0; c < channels; ++c) out[at + c] = (x[at + c] - centre[c]) * scale[c] + shift[c];
    }
  }
}

/// (gradient, x, scale, mean, variance): the gradients of x, the scale and the bias.
struct BatchNormGradient {
  static constexpr const char* name = "batch_norm_gradient";
  double epsilon;

  Types infer(Inputs in) const {
    return {{in[1].dtype, in[1].shape}, {in[2].dtype, in[2].shape}, {in[2].dtype, in[2].shape}};
  }

  void run(const Call& call) const {
    const Tensor &g = call.input(0), &x = call.input(1);
    const int64_t channels = x.shape().back(), pixels = x.count() / channels;
    visit_float(x.dtype(), [&]<class T>(T) {
      const T* mean = call.input(3).data<T>();
      std::vector<T> x_scale(channels), shift(channels), g_scale(channels);
      const std::vector<double> means = moments(call.context(), g, shift.data(), x, mean);
      for (int64_t c = 0; c < channels; ++c) {
        const double inverse = 1 / std::sqrt(call.input(4).data<T>()[c] + epsilon),
                     gain = call.input(2).data<T>()[c] * inverse;
        call.output(1).data<T>()[c] =
            static_cast<T>(means[channels + c] * inverse * static_cast<double>(pixels));
        call.output(2).data<T>()[c] = static_cast<T>(means[c] * static_cast<double>(pixels));
        g_scale[c] = static_cast<T>(gain);
        shift[c] = static_cast<T>(-gain * means[c]);
        x_scale[c] = static_cast<T>(-gain * inverse * inverse * means[channels + c]);
      }
      call.context().parallel_ranges(pixels, channels, [&](int64_t begin, int64_t end) {
        const int64_t at = begin * channels;
        combine(x.data<T>() + at, g.data<T>() + at, end - begin, channels, mean, x_scale.data(), shift.data(),
                g_scale.data(), call.output().data<T>() + at);
      });
    });
  }
};

}  // namespace

Types BatchNorm::infer(Inputs in) const {
  const Type& x = in[0];
  require(x.rank() >= 2 && (x.dtype == DType::f32 || x.dtype == DType::f64),
          "{} is not a batch of float channels", x);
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
  visit_float(x.dtype(), [&]<class T>(T) {
    // Summing about a rough mean, from pixels all over the batch, keeps the variance from cancelling.
    T* const mean = call.output(1).data<T>();
    const int64_t samples = std::min<int64_t>(pixels, 17);
    std::fill_n(mean, channels, T{});
    for (int64_t i = 0; i < samples; ++i) {
      const T* pixel = x.data<T>() + (2 * i + 1) * pixels / (2 * samples) * channels;
      for (int64_t c = 0; c < channels; ++c) mean[c] += pixel[c] / static_cast<T>(samples);
    }
    const std::vector<double> means = moments(call.context(), x, mean, x, mean);
    std::vector<T> gain(channels);
    for (int64_t c = 0; c < channels; ++c) {
      const double variance = std::max(means[channels + c] - means[c] * means[c], 0.0);
      mean[c] = static_cast<T>(mean[c] + means[c]);
      call.output(2).data<T>()[c] = static_cast<T>(variance);
      gain[c] = static_cast<T>(call.input(1).data<T>()[c] / std::sqrt(variance + epsilon));
    }
    call.context().parallel_ranges(pixels, channels, [&](int64_t begin, int64_t end) {
      combine<T>(x.data<T>() + begin * channels, nullptr, end - begin, channels, mean, gain.data(),
                 call.input(2).data<T>(), nullptr, call.output().data<T>() + begin * channels);
    });
  });
}

Values BatchNorm::expand(const Values& in) const {
  const auto mean_of = [](Value v) { return reduce(Reduce::mean, flatten(v, 0, -2), {0}, false); };
  const Value mean = mean_of(in[0]), centred = in[0] - mean, variance = mean_of(centred * centred);
  return {centred * (in[1] * unary(Unary::rsqrt, variance + epsilon)) + in[2], mean, variance};
}

Kept BatchNorm::keeps(const Backward&) const { return {3, 6}; }

Values BatchNorm::gradient(const Backward& b) const {
  return apply_all(BatchNormGradient{epsilon}, {b.gradient(), b.in[0], b.in[1], b.out[1], b.out[2]});
}

}  // namespace sampan
