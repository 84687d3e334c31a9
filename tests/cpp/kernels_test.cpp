// Each kernel against its definition in double precision, on every instruction set, at sizes around the edges
// of vectors and tiles.
#include <gtest/gtest.h>

#include "networks.h"
#include "ops/math/matmul.h"
#include "ops/math/reduce.h"
#include "ops/nn/resize.h"
#include "ops/tensor/views.h"

namespace sampan {
namespace {

class EachIsa : public testing::TestWithParam<std::string> {
 protected:
  static Tensor run(const Sketch& sketch, const Tensor& x, int threads = 1) {
    return sketch.load({.threads = threads, .isa = GetParam()}).run({{"x", x}})[0];
  }
};

INSTANTIATE_TEST_SUITE_P(Kernels, EachIsa, testing::ValuesIn(usable_isas()),
                         [](const auto& info) { return info.param; });

/// Some of the outputs, evenly spread, to keep the plain loops short.
void expect_convolution(const Conv& conv, const Tensor& x, const Tensor& w, const Tensor& y) {
  const Shape &in = x.shape(), &f = w.shape(), &out = y.shape();
  const int64_t step = y.count() * f.count(1, 4) / 300000 * 2 + 1;
  std::vector<float> got;
  std::vector<double> want;
  for (int64_t i = y.count() - 1; i >= 0; i -= step) {
    const int64_t o = i % out[3], column = i / out[3] % out[2], row = i / out.count(2, 4) % out[1],
                  n = i / out.count(1, 4);
    double sum = 0;
    for (int64_t a = 0; a < f[2]; ++a) {
      for (int64_t b = 0; b < f[3]; ++b) {
        const int64_t r = row * conv.window[0].stride - conv.window[0].before + a * conv.window[0].dilation;
        const int64_t s =
            column * conv.window[1].stride - conv.window[1].before + b * conv.window[1].dilation;
        if (r < 0 || r >= in[1] || s < 0 || s >= in[2]) continue;
        const float* pixel =
            x.data<float>() + ((n * in[1] + r) * in[2] + s) * in[3] + o / (f[0] / conv.groups) * f[1];
        const float* taps = w.data<float>() + o * f.count(1, 4) + a * f[3] + b;
        for (int64_t c = 0, channels = f[1], cells = f[2] * f[3]; c < channels; ++c)
          sum += double{pixel[c]} * taps[c * cells];
      }
    }
    got.push_back(y.data<float>()[i]);
    want.push_back(sum);
  }
  EXPECT_LT(relative_error(floats_tensor(got), want), 1e-5) << to_string(in) << " by " << to_string(f);
}

TEST_P(EachIsa, ConvolutionsMatchTheirDefinition) {
  for (unsigned seed = 1; seed <= 240; ++seed) {
    Sketch sketch(4, seed);
    Dice& dice = sketch.dice;
    const bool depthwise = seed % 3 == 0, planar = seed % 12 == 1;
    const int64_t groups = depthwise ? dice.one_of({2, 8, 16, 17, 24, 40})
                           : planar  ? 1
                                     : dice.one_of({1, 1, 1, 3});
    const int64_t inputs = depthwise ? 1 : planar ? 3 : dice.one_of({1, 2, 7, 16, 24, 50});
    const int64_t outputs = depthwise ? 1 : dice.one_of({1, 2, 5, 8, 16, 24, 33, 72, 130});
    const auto axis = [&] {
      return Stepping{dice.one_of({1, 1, 2, 3}), dice.one_of({1, 1, 1, 2}), dice.between(0, 3),
                      dice.between(0, 3)};
    };
    const Conv conv{{axis(), axis()}, groups};
    const Tensor w =
        dice.tensor({groups * outputs, inputs, dice.one_of({1, 2, 3, 5}), dice.one_of({1, 3, 3, 5, 7})});
    const Tensor x =
        dice.tensor({dice.between(1, 2), dice.between(9, 20), dice.between(13, 34), groups * inputs});
    sketch.output(apply_op(conv, {planar ? channels_last(sketch.x) : sketch.x, sketch.constant(w)}));
    const Shape &s = x.shape(), &t = x.strides();
    const Tensor fed = planar ? x.strided({s[0], s[3], s[1], s[2]}, {t[0], t[3], t[1], t[2]}) : x;
    expect_convolution(conv, x, w, run(sketch, fed, static_cast<int>(dice.between(1, 3))));
  }
}

TEST_P(EachIsa, WinogradMatchesTheDefinition) {
  for (const Shape& sizes :
       {Shape{37, 41, 32, 24}, Shape{16, 16, 130, 100}, Shape{9, 130, 17, 48}, Shape{64, 7, 64, 65}}) {
    for (const int threads : {1, 3}) {
      Sketch sketch(4);
      const Conv conv{{{.before = 1, .after = threads - 1}, {.before = threads - 1, .after = 1}}};
      const Tensor x = sketch.dice.tensor({1, sizes[0], sizes[1], sizes[2]}),
                   w = sketch.dice.tensor({sizes[3], sizes[2], 3, 3});
      sketch.output(apply_op(conv, {sketch.x, sketch.constant(w)}));
      expect_convolution(conv, x, w, run(sketch, x, threads));
    }
  }
}

TEST_P(EachIsa, WinogradTakesLargeAndDilatedFilters) {
  struct Case {
    int64_t height, width, taps_y, taps_x, dilation_y, dilation_x;
  };
  for (const Case& c : {Case{30, 37, 9, 9, 1, 1}, Case{41, 29, 5, 7, 1, 1}, Case{33, 45, 3, 3, 2, 2},
                        Case{47, 35, 5, 4, 3, 1}, Case{24, 59, 3, 5, 1, 5}, Case{31, 31, 3, 3, 8, 8}}) {
    for (const int threads : {1, 3}) {
      Sketch sketch(4);
      // The map keeps its size, so that it can be added to the result. The padding is uneven.
      const auto axis = [&](int64_t taps, int64_t dilation) {
        const int64_t span = (taps - 1) * dilation, before = span / threads;
        return Stepping{.dilation = dilation, .before = before, .after = span - before};
      };
      const Conv conv{{axis(c.taps_y, c.dilation_y), axis(c.taps_x, c.dilation_x)}};
      const Tensor x = sketch.dice.tensor({1, c.height, c.width, 43}),
                   w = sketch.dice.tensor({43, 43, c.taps_y, c.taps_x});
      sketch.output(apply_op(conv, {sketch.x, sketch.constant(w)}) + sketch.x);
      const Tensor y = run(sketch, x, threads);
      for (int64_t i = 0; i < y.count(); ++i) y.data<float>()[i] -= x.data<float>()[i];
      expect_convolution(conv, x, w, y);
    }
  }
}

TEST_P(EachIsa, TheBestClassOfAResizedMapIsNeverNaN) {
  Sketch sketch(4);
  const Value resized = apply_op(Resize{}, {sketch.x, {}, sketch.constant(floats_tensor({1, 2}))});
  sketch.output(apply_op(ArgExtreme{.axis = 3}, {resized}));
  const Tensor x = floats_tensor({NAN, 1, 2, 3, NAN, 1}).reshaped({1, 1, 2, 3});
  EXPECT_EQ(to_ints(run(sketch, x)), (Ints{2, 2, 0, 0}));
}

/// Each element's error, as a share of the sum of its terms' sizes: what plain float arithmetic keeps small.
double worst_product_error(const Tensor& a, const Tensor& b, const Tensor& c) {
  const int64_t m = a.shape()[1], k = b.shape()[0], n = b.shape()[1];
  const float *left = a.data<float>(), *right = b.data<float>();
  double worst = 0;
  for (int64_t i = 0; i < m * n; ++i) {
    double sum = 0, size = 1e-300;
    for (int64_t t = 0; t < k; ++t) {
      const double term = double{left[i / n * k + t]} * right[t * n + i % n];
      sum += term;
      size += term < 0 ? -term : term;
    }
    const double error = std::abs(c.data<float>()[i] - sum) / size;
    worst = std::isnan(error) ? INFINITY : std::max(worst, error);
  }
  return worst;
}

TEST_P(EachIsa, ProductsKeepTheirDigitsAtAnyScale) {
  for (const int64_t k : {49, 50, 96, 770, 1601}) {
    Sketch sketch(3);
    const int64_t m = 13, n = 177;
    const Tensor a = sketch.dice.tensor({1, m, k}), b = sketch.dice.tensor({k, n});
    // Rows and columns of wildly different sizes, some all zero, and terms whose two sides make up for each
    // other.
    const float rows[] = {1, 1e-20F, 0, 1e22F}, columns[] = {1, 1e4F, 0, 1e-4F, 1},
                terms[] = {1, 1e3F, 1e-3F};
    for (int64_t i = 0; i < m * k; ++i)
      a.data<float>()[i] = std::abs(a.data<float>()[i]) * rows[i / k % 4] * terms[i % k % 3];
    for (int64_t i = 0; i < k * n; ++i) b.data<float>()[i] *= columns[i % n % 5] / terms[i / n % 3];
    sketch.output(matmul(sketch.x, sketch.constant(b)));
    EXPECT_LT(worst_product_error(a, b, run(sketch, a)), 1e-6) << k;
    EXPECT_LT(
        worst_product_error(a, b, sketch.load({.isa = GetParam(), .optimize = false}).run({{"x", a}})[0]),
        1e-6)
        << k;
  }
}

TEST_P(EachIsa, ALargeInputSpoilsNoOutputThatGivesItNoWeight) {
  constexpr int64_t k = 256, n = 128;
  // A bank of narrow filters, and a dense matrix of which only one column reads term 7.
  for (const bool is_bank : {true, false}) {
    Sketch sketch(3);
    const Tensor a = sketch.dice.tensor({1, 6, k}), b = sketch.dice.tensor({k, n});
    a.data<float>()[7] = 1e6F;
    for (int64_t i = 0; i < k * n; ++i) {
      if (is_bank ? std::abs(i / n - 2 * (i % n)) > 2 : i / n == 7 && i % n != 0) b.data<float>()[i] = 0;
    }
    sketch.output(matmul(sketch.x, sketch.constant(b)));
    EXPECT_LT(worst_product_error(a, b, run(sketch, a)), 1e-6) << is_bank;
  }
}

TEST_P(EachIsa, AnInfiniteWeightSpoilsOnlyItsColumn) {
  Sketch sketch(3);
  const Tensor b = sketch.dice.tensor({128, 128});
  b.data<float>()[5] = INFINITY;
  sketch.output(matmul(sketch.x, sketch.constant(b)));
  const std::vector<float> row = to_floats(run(sketch, sketch.dice.tensor({1, 1, 128})));
  EXPECT_TRUE(std::isinf(row[5]));
  EXPECT_EQ(std::count_if(row.begin(), row.end(), [](float v) { return std::isfinite(v); }), 127);
}

TEST_P(EachIsa, FunctionsAreAccurate) {
  const std::pair<Unary::Kind, double (*)(double)> functions[] = {
      {Unary::exp, [](double x) { return std::exp(x); }},
      {Unary::tanh, [](double x) { return std::tanh(x); }},
      {Unary::erf, [](double x) { return std::erf(x); }},
      {Unary::sigmoid, [](double x) { return 1 / (1 + std::exp(-x)); }},
      {Unary::gelu, [](double x) { return x * (1 + std::erf(x / std::sqrt(2))) / 2; }},
  };
  std::vector<float> points = {0, 1e-30F, -1e-6F, 88, -200, -1e30F};
  for (int i = -2000; i <= 2000; ++i) points.push_back(static_cast<float>(i) / 199);
  for (const auto& [kind, function] : functions) {
    Sketch sketch(1);
    sketch.output(unary(kind, sketch.x));
    const std::vector<float> got = to_floats(run(sketch, floats_tensor(points)));
    for (size_t i = 0; i < points.size(); ++i) {
      const double want = function(points[i]);
      ASSERT_NEAR(got[i], want, 1e-6 * std::abs(want) + (kind == Unary::gelu ? 5e-7 : 1e-37))
          << +kind << " at " << points[i];
    }
    EXPECT_TRUE(std::isnan(to_floats(run(sketch, floats_tensor({NAN})))[0]));
  }
}

}  // namespace
}  // namespace sampan
