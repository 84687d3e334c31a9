// The table of kernels, called directly. This needs little of the library, so it is quick to build for other
// CPUs.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>

#include "isas.h"
#include "kernels/dots.h"

namespace sampan::kernels {
namespace {

class EachTable : public testing::TestWithParam<std::string> {
 protected:
  const Kernels& kernels = best(GetParam());
};

INSTANTIATE_TEST_SUITE_P(Kernels, EachTable, testing::ValuesIn(usable_narrow_isas()),
                         [](const auto& info) { return info.param; });

/// Small whole numbers, whose sums of products are exact in any order.
std::vector<float> pattern(size_t count, unsigned seed) {
  std::vector<float> values(count);
  for (float& value : values) value = static_cast<float>((seed = seed * 1664525 + 1013904223) >> 28) - 8;
  return values;
}

TEST(Dispatch, ChoosesTheKernelsThatTheCpuShouldGet) {
  const char* expected = std::getenv("SAMPAN_EXPECTED_ISA");
  std::vector<std::string> isas = usable_narrow_isas();
  std::erase(isas, "emulated");
  EXPECT_EQ(best().name, expected ? expected : isas.back());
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

/// Two runs of `run` words each. The terms are so small that float16 sums them exactly too.
void expect_dots(const Dots& dots, bool are_integers, int pixels, int vectors, int run) {
  const int words = 2 * run, count = words * dots.terms, width = vectors * dots.lanes;
  std::vector<float> x = pattern(pixels * count, 1), w = pattern(count * width, 2);
  std::vector<float> a(pixels * words), b((1 + words) * width);
  if (are_integers) {
    std::vector<uint8_t> bytes(x.size());
    for (size_t i = 0; i < x.size(); ++i)
      x[i] = (bytes[i] = static_cast<uint8_t>(17 * (x[i] + 8))) - dots.offset;
    dots.prepare(bytes.data(), count, pixels, count, a.data(), words);
    for (size_t i = 0, size = 4 / dots.terms; i < w.size(); ++i) {
      const auto weight = static_cast<int16_t>(w[i] *= 16);
      std::memcpy(reinterpret_cast<char*>(&b[width]) + i * size, &weight, size);
    }
  } else {
    for (float& weight : w) weight = std::fmod(weight, 2.F);
    dots.prepare(x.data(), count, pixels, count, a.data(), words);
    dots.prepare(w.data(), 0, 1, std::ssize(w), &b[width], 0);
  }
  const std::vector<float> ones(width, 1), bias = pattern(width, 3);
  std::vector<float> got(pixels * width), want = got;
  for (int i = 0; i < pixels * width; ++i) {
    double sum = bias[i % width];
    for (int k = 0; k < count; ++k) {
      const float weight = w[(k / dots.terms * width + i % width) * dots.terms + k % dots.terms];
      sum += x[i / width * count + (k + count / 2) % count] * weight;
    }
    want[i] = static_cast<float>(sum);
  }
  const int32_t offsets[] = {run, 0};
  const DotSink sink{got.data(), width, ones.data(), bias.data()};
  dots.product({a.data(), pixels, words, 0, 0, offsets, 2, run, b.data(), vectors, width, 0, 0, &sink});
  EXPECT_EQ(got, want) << pixels << " pixels, " << vectors << " vectors, runs of " << run;
}

TEST_P(EachTable, NarrowProductsAreExactOnEveryTile) {
  for (const Dots* dots : {kernels.integers, kernels.bfloats, kernels.halves}) {
    for (int vectors = 1; dots && vectors <= dots->max_vectors; ++vectors) {
      for (int pixels = 1; pixels <= 9; ++pixels)
        expect_dots(*dots, dots == kernels.integers, pixels, vectors, 7);
      expect_dots(*dots, dots == kernels.integers, 2, vectors, 141);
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
