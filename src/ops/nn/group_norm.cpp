#include "ops/nn/group_norm.h"

#include <algorithm>
#include <cmath>

#include "ops/gradients/backward.h"
#include "ops/infer.h"
#include "ops/math/elementwise.h"
#include "ops/math/reduce.h"
#include "ops/widen.h"

namespace sampan {
namespace {

// An image's pixels are summed in this many bands at most, whatever the number of threads, so that the result
// does not depend on it.
constexpr int64_t max_bands = 16;

template <class T>
class Normalizer {
 public:
  Normalizer(const Call& call, const GroupNorm& op, const Shape& shape)
      : context_(call.context()),
        pixels_(shape.count(1, shape.rank() - 1)),
        channels_(shape.back()),
        width_(op.groups == 0 ? 1 : channels_ / op.groups),
        bands_(std::clamp<int64_t>(pixels_ / 64, 1, max_bands)),
        epsilon_(op.epsilon),
        scale_(call.has(1) ? to_doubles(call.input(1)) : std::vector<double>(channels_, 1)),
        bias_(call.has(2) ? to_doubles(call.input(2)) : std::vector<double>(channels_, 0)),
        sums_(context_.temporary(DType::f64, {bands_, 2, channels_})),
        terms_(context_.temporary(dtype_of<T>(), {3, channels_})) {}

  void normalize(const T* x, T* y) const {
    T *centre = terms_.data<T>(), *factor = centre + channels_, *offset = factor + channels_;
    // Sums are taken around a group's first element, so that a large mean does not cancel the variance.
    for (int64_t c = 0; c < channels_; ++c) centre[c] = x[c - c % width_];
    context_.parallel_ranges(bands_, pixels_ / bands_ * channels_, [&](int64_t begin, int64_t end) {
      for (int64_t band = begin; band < end; ++band) sum_band(x, centre, band);
    });
    for (int64_t first = 0; first < channels_; first += width_) {
      const double mean = group_mean(first, 0), variance = std::max(group_mean(first, 1) - mean * mean, 0.0);
      for (int64_t c = first; c < first + width_; ++c) {
        centre[c] = static_cast<T>(centre[c] + mean);
        factor[c] = static_cast<T>(scale_[c] / std::sqrt(variance + epsilon_));
        offset[c] = static_cast<T>(bias_[c]);
      }
    }
    context_.parallel_ranges(pixels_, 2 * channels_, [&, channels = channels_](int64_t begin, int64_t end) {
      for (int64_t at = begin * channels; at < end * channels; at += channels) {
        T* __restrict to = y + at;
        for (int64_t c = 0; c < channels; ++c) to[c] = (x[at + c] - centre[c]) * factor[c] + offset[c];
      }
    });
  }

 private:
  void sum_band(const T* x, const T* centre, int64_t band) const {
    const int64_t channels = channels_;
    double* __restrict sums = sums_.data<double>() + band * 2 * channels;
    std::fill_n(sums, 2 * channels, 0);
    for (int64_t pixel = pixels_ * band / bands_; pixel < pixels_ * (band + 1) / bands_; ++pixel) {
      for (int64_t c = 0; c < channels; ++c) {
        const double difference = static_cast<double>(x[pixel * channels + c]) - centre[c];
        sums[c] += difference;
        sums[channels + c] += difference * difference;
      }
    }
  }

  // The mean of the differences (row 0) or of their squares (row 1) in the group that starts at `first`.
  double group_mean(int64_t first, int64_t row) const {
    double total = 0;
    for (int64_t band = 0; band < bands_; ++band) {
      const double* sums = sums_.data<double>() + (band * 2 + row) * channels_ + first;
      for (int64_t c = 0; c < width_; ++c) total += sums[c];
    }
    return total / static_cast<double>(pixels_ * width_);
  }

  const Context& context_;
  int64_t pixels_, channels_, width_, bands_;
  double epsilon_;
  std::vector<double> scale_, bias_;
  Tensor sums_, terms_;
};

// (gradient, x, scale?) gives the gradient of x, and each image's gradients [N, C] of the scale and the bias.
// With d = x - mean, r = 1 / sqrt(variance + epsilon) and s = gradient * scale, the first is
//   r * (s - mean(s) - d * r^2 * mean(s * d)).
struct GroupNormGradient {
  static constexpr const char* name = "group_norm_gradient";
  GroupNorm of;

  Types infer(Inputs in) const {
    const Type sums{DType::f64, {in[1].shape[0], in[1].shape.back()}};
    return {{in[1].dtype, in[1].shape}, sums, sums};
  }

  void run(const Call& call) const {
    const Context& context = call.context();
    const Tensor g = widened(context, call.input(0)), x = widened(context, call.input(1));
    const Tensor out = workpiece(context, call.output(), x.dtype());
    const int64_t channels = x.shape().back(), image = x.shape().count(1, x.rank());
    const std::vector<double> scale =
        call.has(2) ? to_doubles(call.input(2)) : std::vector<double>(channels, 1);
    context.parallel_ranges(x.shape()[0], 4 * image, [&](int64_t begin, int64_t end) {
      visit_float(x.dtype(), [&]<class T>(T) {
        for (int64_t n = begin; n < end; ++n) {
          for_image(g.data<T>() + n * image, x.data<T>() + n * image, image, scale, out.data<T>() + n * image,
                    call.output(1).data<double>() + n * channels,
                    call.output(2).data<double>() + n * channels);
        }
      });
    });
    convert_elements(context, out, call.output());
  }

  template <class T>
  void for_image(const T* g, const T* x, int64_t size, const std::vector<double>& scale, T* __restrict out,
                 double* __restrict products, double* __restrict gradients) const {
    const int64_t channels = std::ssize(scale), width = of.groups == 0 ? 1 : channels / of.groups;
    std::vector<double> sums(channels), squares(channels);
    std::vector<T> centre(channels), of_g(channels), of_x(channels), offset(channels);
    std::fill_n(products, channels, 0);
    std::fill_n(gradients, channels, 0);
    for (int64_t c = 0; c < channels; ++c) centre[c] = x[c - c % width];
    for (int64_t at = 0; at < size; at += channels) {
      for (int64_t c = 0; c < channels; ++c) {
        const double difference = static_cast<double>(x[at + c]) - centre[c];
        sums[c] += difference;
        squares[c] += difference * difference;
        gradients[c] += g[at + c];
        products[c] += g[at + c] * difference;
      }
    }
    const double share =
        static_cast<double>(channels) / static_cast<double>(size) / static_cast<double>(width);
    for (int64_t first = 0; first < channels; first += width) {
      const auto mean_of = [&](auto term) {
        double total = 0;
        for (int64_t c = first; c < first + width; ++c) total += term(c);
        return total * share;
      };
      const double mean = mean_of([&](int64_t c) { return sums[c]; });
      const double variance = std::max(mean_of([&](int64_t c) { return squares[c]; }) - mean * mean, 0.0);
      const double r = 1 / std::sqrt(variance + of.epsilon);
      for (int64_t c = first; c < first + width; ++c) products[c] = (products[c] - mean * gradients[c]) * r;
      const double level = mean_of([&](int64_t c) { return gradients[c] * scale[c]; });
      const double tilt = mean_of([&](int64_t c) { return products[c] * scale[c]; });
      for (int64_t c = first; c < first + width; ++c) {
        centre[c] = static_cast<T>(centre[c] + mean);
        of_g[c] = static_cast<T>(r * scale[c]);
        of_x[c] = static_cast<T>(r * r * tilt);
        offset[c] = static_cast<T>(r * level);
      }
    }
    for (int64_t at = 0; at < size; at += channels) {
      for (int64_t c = 0; c < channels; ++c)
        out[at + c] = g[at + c] * of_g[c] - (x[at + c] - centre[c]) * of_x[c] - offset[c];
    }
  }
};

}  // namespace

Types GroupNorm::infer(Inputs in) const {
  const Type& x = in[0];
  require_float(x, "the input");
  require(x.rank() >= 2, "{} has no channels", x);
  const int64_t channels = x.shape.back();
  require(groups == 0 || (groups > 0 && (channels < 0 || channels % groups == 0)),
          "{} channels do not divide into {} groups; is the data format right?", channels, groups);
  for (const int i : {1, 2}) {
    if (!in.has(i)) continue;
    require(may_equal(in[i].shape.count(), channels),
            "the {} is {}, but the input has {} channels; is the data format right?",
            i == 1 ? "scale" : "bias", in[i], channels);
  }
  return {{x.dtype, x.shape}};
}

void GroupNorm::run(const Call& call) const {
  const Tensor x = widened(call.context(), call.input(0)),
               y = workpiece(call.context(), call.output(), x.dtype());
  const int64_t image = x.shape().count(1, x.rank());
  visit_float(x.dtype(), [&]<class T>(T) {
    const Normalizer<T> normalizer(call, *this, x.shape());
    for (int64_t n = 0; n < x.shape()[0]; ++n)
      normalizer.normalize(x.data<T>() + n * image, y.data<T>() + n * image);
  });
  convert_elements(call.context(), y, call.output());
}

Kept GroupNorm::keeps(const Backward&) const { return {.inputs = 0b11}; }

Values GroupNorm::gradient(const Backward& b) const {
  const bool is_empty = b.in[0].shape().count() == 0;
  Values out = is_empty ? Values(3)
                        : apply_all(GroupNormGradient{*this},
                                    {b.gradient(), b.in[0], b.in.size() > 1 ? b.in[1] : Value{}});
  for (size_t i = 0; i < out.size(); ++i) {
    if (!b.wants(i)) continue;
    if (is_empty) {
      out[i] = zeros_like(b.in[i]);
    } else if (i > 0) {
      out[i] = reshape_like(cast(reduce(Reduce::sum, out[i], {0}, false), b.in[i].dtype()), b.in[i]);
    }
  }
  return out;
}

}  // namespace sampan
