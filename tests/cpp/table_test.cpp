// The table of kernels, called directly. This needs little of the library, so it is quick to build for other
// CPUs.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>

#include "isas.h"

namespace sampan::kernels {
namespace {

class EachTable : public testing::TestWithParam<std::string> {
 protected:
  const Kernels& kernels = best(GetParam());
};

INSTANTIATE_TEST_SUITE_P(Kernels, EachTable, testing::ValuesIn(usable_isas()),
                         [](const auto& info) { return info.param; });

/// Small whole numbers, whose sums of products are exact in any order.
std::vector<float> pattern(size_t count, unsigned seed) {
  std::vector<float> values(count);
  for (float& value : values) value = static_cast<float>((seed = seed * 1664525 + 1013904223) >> 28) - 8;
  return values;
}

TEST(Dispatch, ChoosesTheKernelsThatTheCpuShouldGet) {
  const char* expected = std::getenv("SAMPAN_EXPECTED_ISA");
  EXPECT_EQ(best().name, expected ? expected : usable_isas().back());
}

void expect_product(const Kernels& kernels, int pixels, int vectors, int group, bool in_fours) {
  constexpr int steps = 11;
  const int width = vectors * kernels.lanes, columns = width / group - (width > group ? pixels % 2 : 0);
  const int terms = steps * group, c_step = columns + 1;
  const auto a = pattern(pixels * terms, 1), b = pattern(steps * width, 2), bias = pattern(width, 3);
  std::vector<int32_t> offsets(steps);
  for (int k = 0; k < steps; ++k) offsets[k] = (in_fours ? k : steps - 1 - k) * group;
  std::vector<float> got = pattern(pixels * c_step, 4), want = got;
  for (int p = 0; p < pixels; ++p) {
    for (int n = 0; n < columns; ++n) {
      float& sum = want[p * c_step + n];
      for (int i = 0; i < terms; ++i)
        sum += a[p * terms + offsets[i / group] + i % group] * b[i / group * width + n * group + i % group];
      sum = std::clamp(sum + bias[n], -90.F, 120.F);
    }
  }
  const Sink sink{
      got.data(), c_step, columns, bias.data(), got.data(), c_step, {Activation::clamp, -90, 120}};
  kernels.product({.a = a.data(),
                   .pixels = pixels,
                   .pixel_step = terms,
                   .offsets = offsets.data(),
                   .steps = steps,
                   .in_fours = in_fours,
                   .b = b.data(),
                   .b_step = width,
                   .vectors = vectors,
                   .group = group,
                   .sink = sink});
  EXPECT_EQ(got, want) << pixels << " pixels, " << vectors << " vectors, groups of " << group;
}

TEST_P(EachTable, ProductsAreExactOnEveryTile) {
  for (int pixels = 1; pixels <= 13; ++pixels) {
    for (const bool in_fours : {false, true}) {
      for (int v = 1; v <= kernels.max_vectors; ++v) expect_product(kernels, pixels, v, 1, in_fours);
      for (const int group : {2, kernels.lanes / 2, kernels.lanes})
        expect_product(kernels, pixels, 1, group, in_fours);
      expect_product(kernels, pixels, 3, 2, in_fours);
    }
  }
}

TEST_P(EachTable, DepthwiseRowsAreExact) {
  const int lanes = kernels.lanes, channels = 2 * lanes;
  for (const int taps : {3, 4, 5, 7}) {
    for (const int stride : {1, 2}) {
      for (const int out_width : {3, 5, 7, 10, 16}) {
        const int width = out_width * stride, left = taps / 2;
        const auto in = pattern(width * channels, 1), filter = pattern((1 + taps) * channels, 2);
        std::vector<float> zeros(channels), got(out_width * channels), want = got;
        for (int i = 0; i < out_width * channels; ++i) {
          const int c = i % channels;
          const float* weights = &filter[c / lanes * (1 + taps) * lanes + c % lanes];
          want[i] = weights[0];
          for (int j = 0, x = i / channels * stride - left; j < taps; ++j, ++x)
            want[i] += x < 0 || x >= width ? 0 : in[x * channels + c] * weights[(1 + j) * lanes];
        }
        const float* row = in.data();
        kernels.depthwise({{&row, width, channels, 1, taps, stride, 1, left, 1, got.data(), 1, out_width},
                           filter.data(),
                           zeros.data()});
        EXPECT_EQ(got, want) << taps << " taps at stride " << stride << " for " << out_width;
      }
    }
  }
}

TEST_P(EachTable, TransposesReadFromAnyAddress) {
  constexpr int rows = 19, columns = 21;
  const std::vector<float> in = pattern(rows * columns, 1);
  std::vector<char> odd(1 + in.size() * sizeof(float));
  std::memcpy(&odd[1], in.data(), odd.size() - 1);
  std::vector<float> got(in.size());
  kernels.transpose(&odd[1], columns, rows, columns, nullptr, got.data(), rows);
  for (int i = 0; i < rows * columns; ++i) ASSERT_EQ(got[i % columns * rows + i / columns], in[i]) << i;
}

TEST_P(EachTable, FunctionsAreAccurateAndKeepNaN) {
  const std::pair<Function, double (*)(double)> functions[] = {
      {Function::exp, [](double x) { return std::exp(x); }},
      {Function::tanh, [](double x) { return std::tanh(x); }},
      {Function::sigmoid, [](double x) { return 1 / (1 + std::exp(-x)); }},
      {Function::clamp, [](double x) { return std::clamp(x, 0., 6.); }},
  };
  std::vector<float> in = pattern(37, 1), got(in.size());
  for (float& x : in) x *= 1.37F;
  in.back() = NAN;
  for (const auto& [function, exact] : functions) {
    kernels.pass({function, 0, 6, in.data(), got.data(), 1, std::ssize(in)});
    for (size_t i = 0; i + 1 < in.size(); ++i)
      EXPECT_NEAR(got[i], exact(in[i]), 1e-6 * std::abs(exact(in[i])));
    EXPECT_TRUE(std::isnan(got.back()));
  }
}

}  // namespace
}  // namespace sampan::kernels
