#include "ops/nn/response_norm.h"

#include <algorithm>
#include <cmath>

#include "ops/gradients/backward.h"
#include "ops/infer.h"
#include "ops/math/elementwise.h"
#include "ops/tensor/rearrange.h"
#include "ops/tensor/views.h"

namespace sampan {
namespace {

void check_size(int64_t size) {
  require(size >= 1 && size <= 1024, "a window must have 1 to 1024 channels, not {}", size);
}

/// The sum of `terms` from `back` places before `c` to `ahead` places after it.
float window_sum(const std::vector<float>& terms, int64_t c, int64_t back, int64_t ahead) {
  float sum = 0;
  for (int64_t i = std::max<int64_t>(c - back, 0); i <= std::min<int64_t>(c + ahead, std::ssize(terms) - 1);
       ++i)
    sum += terms[i];
  return sum;
}

/// Calls `visit` with the place of each pixel's first channel, and each channel's k + alpha * sum.
void for_each_pixel(const ResponseNorm& norm, const Context& context, const Tensor& x,
                    FunctionRef<void(int64_t first, std::vector<float>& bases)> visit) {
  const int64_t channels = x.shape().back();
  context.parallel_ranges(x.count() / channels, 16 * channels, [&](int64_t begin, int64_t end) {
    std::vector<float> squares(channels), bases(channels);
    for (int64_t first = begin * channels; first < end * channels; first += channels) {
      const float* pixel = x.data<float>() + first;
      for (int64_t c = 0; c < channels; ++c) squares[c] = pixel[c] * pixel[c];
      for (int64_t c = 0; c < channels; ++c)
        bases[c] =
            static_cast<float>(norm.k + norm.alpha * window_sum(squares, c, norm.before(), norm.after()));
      visit(first, bases);
    }
  });
}

}  // namespace

Types ResponseNorm::infer(Inputs in) const {
  check_size(size);
  require_dtype(in[0], DType::f32, "the input");
  require(in[0].rank() >= 1, "{} has no channels", in[0]);
  return {{DType::f32, in[0].shape}};
}

void ResponseNorm::run(const Call& call) const {
  const float* x = call.input(0).data<float>();
  float* y = call.output().data<float>();
  for_each_pixel(*this, call.context(), call.input(0), [&](int64_t first, std::vector<float>& bases) {
    for (int64_t c = 0; c < std::ssize(bases); ++c)
      y[first + c] = x[first + c] * std::pow(bases[c], static_cast<float>(-beta));
  });
}

Values ResponseNorm::expand(const Values& in) const {
  const Value squares = pad_axis(unary(Unary::square, in[0]), -1, before(), after());
  Value sum = slice(squares, -1, size - 1, max_size);
  for (int64_t i = 0; i < size - 1; ++i) sum = sum + slice(squares, -1, i, i - (size - 1));
  return {in[0] * binary(Binary::power, unary(Unary::affine, sum, alpha, k), scalar_like(sum, -beta))};
}

Kept ResponseNorm::keeps(const Backward&) const { return {.inputs = 1}; }

Values ResponseNorm::gradient(const Backward& b) const {
  return apply_all(ResponseNormGradient{*this}, {b.gradient(), b.in[0]});
}

// A channel counts in the sums of those whose windows hold it, which is its own window turned round.
void ResponseNormGradient::run(const Call& call) const {
  const float *g = call.input(0).data<float>(), *x = call.input(1).data<float>();
  float* out = call.output().data<float>();
  const auto factor = static_cast<float>(2 * norm.alpha * norm.beta);
  for_each_pixel(norm, call.context(), call.input(1), [&](int64_t first, std::vector<float>& terms) {
    for (int64_t c = 0; c < std::ssize(terms); ++c) {
      out[first + c] = g[first + c] * std::pow(terms[c], static_cast<float>(-norm.beta));
      terms[c] = out[first + c] * x[first + c] / terms[c];
    }
    for (int64_t c = 0; c < std::ssize(terms); ++c)
      out[first + c] -= factor * x[first + c] * window_sum(terms, c, norm.after(), norm.before());
  });
}

Value response_norm(Value x, const ResponseNorm& norm) {
  check_size(norm.size);
  return x.dtype() == DType::f32 ? apply_op(norm, {x}) : norm.expand({x})[0];
}

}  // namespace sampan
