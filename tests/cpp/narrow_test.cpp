// The int8, 16-bit and sparse kernels, against the same graphs computed op by op in floats.
#include <gtest/gtest.h>

#include "networks.h"
#include "ops/math/matmul.h"
#include "ops/math/quantize.h"
#include "ops/math/reduce.h"
#include "ops/nn/pool.h"
#include "ops/nn/resize.h"
#include "ops/nn/softmax.h"
#include "ops/sequence/recurrent.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/index.h"
#include "ops/tensor/views.h"

namespace sampan {
namespace {

/// Scales are powers of two and weights whole numbers, so float arithmetic is exact and can be the oracle.
class Quantized : public Sketch {
 public:
  using Sketch::Sketch;

  Tensor whole(const Shape& shape, int64_t low, int64_t high, float unit = 1) {
    Tensor out(DType::f32, shape);
    std::generate_n(out.data<float>(), out.count(),
                    [&] { return unit * static_cast<float>(dice.between(low, high)); });
    return out;
  }

  Value number(double value) { return constant(scalar_tensor(DType::f32, value)); }

  Value weights(const Shape& shape, int axis, float step) {
    Tensor steps = whole({shape[axis]}, 1, 2, step);
    // Small weights take a shortcut on some CPUs.
    const Tensor floats = dice.between(0, 1) ? whole(shape, -128, 127) : whole(shape, -64, 64);
    Tensor integers(DType::i8, shape);
    std::copy_n(floats.data<float>(), floats.count(), integers.data<int8_t>());
    return apply_op(Dequantize{axis}, {constant(integers), constant(steps)});
  }

  /// Through int8 and back, with no zero, one, or one for each channel. The zeros are even, since a fused
  /// kernel may send an exact half the other way with an odd one.
  Value rounded(Value value, double step, int64_t channels) {
    const int64_t kind = dice.between(0, 2);
    const Value zero =
        kind == 0 ? Value{} : constant(whole(kind == 1 ? Shape{} : Shape{channels}, -30, 30, 2));
    const int axis = value.rank() - 1;
    const Value integers = apply_op(Quantize{axis, kind == 0 ? -127 : -128}, {value, number(1 / step), zero});
    return apply_op(Dequantize{axis}, {integers, number(step), zero});
  }
};

std::string graph_of(const Model& model) { return to_string(Engine::of(model).graph()); }

bool multiplies_integers(const std::string& graph) {
  return graph.find(" int8>") != std::string::npos || graph.find(" int8,") != std::string::npos;
}

class Narrow : public testing::TestWithParam<std::string> {
 protected:
  /// Returns the graph that ran.
  static std::string expect_same(const Sketch& sketch, const Tensor& x, double tolerance, int threads = 1) {
    const Model model = sketch.load({.threads = threads, .isa = GetParam()});
    const std::vector<Tensor> got = model.run({{"x", x}}),
                              want = sketch.load({.threads = 1, .optimize = false}).run({{"x", x}});
    for (size_t i = 0; i < want.size(); ++i) {
      EXPECT_EQ(got[i].shape(), want[i].shape());
      EXPECT_LE(relative_error(got[i], to_doubles(want[i])), tolerance) << to_string(x.shape()) << '\n'
                                                                        << graph_of(model);
    }
    return graph_of(model);
  }
};

INSTANTIATE_TEST_SUITE_P(Kernels, Narrow, testing::ValuesIn(usable_narrow_isas()),
                         [](const auto& info) { return info.param; });

TEST_P(Narrow, ConvolutionsOfBytesAreExact) {
  for (unsigned seed = 1; seed <= 200; ++seed) {
    Quantized sketch(4, seed);
    Dice& dice = sketch.dice;
    const bool depthwise = seed % 3 == 0, planar = seed % 12 == 1, point = seed % 4 == 2 && !depthwise;
    const int64_t groups = depthwise ? dice.one_of({16, 17, 24, 40}) : planar ? 1 : dice.one_of({1, 1, 1, 3});
    const int64_t inputs = depthwise ? 1 : planar ? dice.between(1, 4) : dice.one_of({2, 7, 16, 24, 67});
    const int64_t outputs = depthwise ? 1 : dice.one_of({1, 2, 5, 7, 8, 16, 24, 33, 72, 130});
    const int64_t side = depthwise ? dice.one_of({3, 5, 7}) : point ? 1 : dice.between(1, 3);
    const auto axis = [&] {
      if (point) return Stepping{};
      return Stepping{dice.between(1, side == 7 ? 1 : 2), depthwise ? 1 : dice.between(1, 2),
                      dice.between(0, 3), dice.between(0, 3)};
    };
    const Conv conv{{axis(), axis()}, groups};
    const Shape filter{groups * outputs, inputs, side, depthwise || point ? side : dice.between(1, 3)};
    const Value x = sketch.rounded(planar ? channels_last(sketch.x) : sketch.x, 1, groups * inputs);
    Value y = apply_op(conv, {x, sketch.weights(filter, 0, 1. / 256)}) +
              sketch.constant(sketch.whole({filter[0]}, -9, 9));
    if (seed % 5 < 2)
      y = y + sketch.rounded(apply_op(conv, {x, sketch.weights(filter, 0, 1. / 256)}), 4, filter[0]);
    if (seed % 7 < 3) y = unary(Unary::relu, y);
    sketch.output(seed % 11 < 7 ? sketch.rounded(y, 2, filter[0]) : y);

    const int64_t batch = dice.between(1, 2), height = dice.between(7, 14), width = dice.between(7, 26);
    const Shape shape =
        planar ? Shape{batch, inputs, height, width} : Shape{batch, height, width, groups * inputs};
    const std::string graph =
        expect_same(sketch, sketch.whole(shape, -560, 560, 0.25), 0, static_cast<int>(dice.between(1, 3)));
    EXPECT_TRUE(multiplies_integers(graph)) << graph;
    EXPECT_EQ(graph.find("quantize planes") != std::string::npos, planar) << graph;
  }
}

TEST_P(Narrow, TheLargestSumsDoNotSaturate) {
  // Around the limits of the instruction that adds pairs in 16 bits.
  for (const auto& [even, odd] :
       {std::pair(-128, -128), {127, 127}, {64, 64}, {64, 65}, {-128, 0}, {-128, -1}}) {
    for (const bool after_relu : {false, true}) {
      Quantized sketch(2);
      const Tensor w(DType::f32, {4096, 40}), x(DType::f32, {3, 4096});
      for (int64_t i = 0; i < w.count(); ++i)
        w.data<float>()[i] = static_cast<float>(i / 40 % 2 ? odd : even);
      std::fill_n(x.data<float>(), 4096, 127);
      std::fill_n(x.data<float>() + 4096, 4096, -128);
      const Value integers =
          apply_op(Quantize{}, {after_relu ? unary(Unary::relu, sketch.x) : sketch.x, sketch.number(1)});
      sketch.output(matmul(apply_op(Dequantize{}, {integers, sketch.number(1)}), sketch.constant(w)));
      const Model model = sketch.load({.isa = GetParam()});
      EXPECT_TRUE(multiplies_integers(graph_of(model)));
      const std::vector<float> y = to_floats(model.run({{"x", x}})[0]);
      for (size_t i = 0; i < y.size(); ++i)
        ASSERT_EQ(y[i], 2048 * (even + odd) *
                            (i < 40                  ? 127
                             : i < 80 && !after_relu ? -128
                                                     : 0))
            << even << ' ' << odd;
    }
  }
}

TEST_P(Narrow, MapsStayBytesThroughPoolsResizesAndJoins) {
  Quantized sketch(4);
  const auto layer = [&](Value x, int64_t inputs, int64_t outputs, int64_t side, int64_t groups) {
    const Stepping axis{.before = side / 2, .after = side / 2};
    return apply_op(Conv{{axis, axis}, groups},
                    {x, sketch.weights({outputs, inputs / groups, side, side}, 0, 1. / 512)});
  };
  const Value first = unary(Unary::relu, layer(sketch.rounded(sketch.x, 1, 8), 8, 20, 5, 1));
  const Stepping halving{.stride = 2, .before = 1, .after = 1};
  const Value small = sketch.rounded(apply_op(Pool{Pool::max, {3, 3}, {halving, halving}}, {first}), 2, 20);
  const Value deep = sketch.rounded(layer(small, 20, 20, 3, 20), 1, 20);
  const Value large =
      apply_op(Resize{}, {layer(deep, 20, 12, 1, 1) + 1, {}, sketch.constant(floats_tensor({2, 2}))});
  const Value joined =
      sketch.rounded(concat({large, layer(sketch.rounded(sketch.x, 2, 8), 8, 4, 1, 1)}, 3), 1, 16);
  sketch.output(layer(joined, 16, 24, 3, 1));
  for (const int threads : {1, 2}) {
    const std::string graph = expect_same(sketch, sketch.whole({2, 96, 130, 8}, -99, 99), 0, threads);
    EXPECT_EQ(graph.find("dequantize"), std::string::npos) << graph;
  }
}

TEST_P(Narrow, AZeroMayLieOutsideTheIntegers) {
  for (const int64_t padding : {0, 1}) {
    Quantized sketch(4);
    const Value zero = sketch.constant(sketch.whole({16}, -200, 200, 2)), one = sketch.number(1);
    const Value x = apply_op(Dequantize{3}, {apply_op(Quantize{3}, {sketch.x, one, zero}), one, zero});
    const Stepping axis{.before = padding};
    sketch.output(apply_op(Conv{{axis, axis}}, {x, sketch.weights({24, 16, 2, 2}, 0, 1)}));
    sketch.output(reduce(Reduce::mean, x, {1, 2}, false));
    EXPECT_EQ(multiplies_integers(expect_same(sketch, sketch.whole({2, 4, 8, 16}, -500, 500), 0)),
              padding == 0);
  }
}

TEST_P(Narrow, AFarZeroSurvivesAnOverhangAndASlightChangeOfScale) {
  Quantized sketch(4);
  const Value zero = sketch.number(-400), one = sketch.number(1);
  const Value x = apply_op(Dequantize{}, {apply_op(Quantize{}, {sketch.x, one, zero}), one, zero});
  sketch.output(apply_op(Conv{{{.stride = 2}, {.stride = 2}}}, {x, sketch.weights({8, 8, 2, 2}, 0, 1)}));
  sketch.output(apply_op(Quantize{}, {x, sketch.number(1 + 1. / 1024), zero}));
  expect_same(sketch, sketch.whole({1, 1, 4, 8}, 450, 526), 0);
}

TEST_P(Narrow, AnAddendOfBytesMayBeBroadcast) {
  Quantized sketch(4);
  const Value x = sketch.rounded(sketch.x, 1, 16), corner = sketch.rounded(slice(sketch.x, 1, 0, 1), 1, 16);
  sketch.output(sketch.rounded(
      apply_op(Conv{Window(2)}, {x, sketch.weights({16, 16, 1, 1}, 0, 1. / 64)}) + corner, 2, 16));
  for (const int64_t height : {1, 5}) expect_same(sketch, sketch.whole({2, height, 9, 16}, -99, 99), 0);
}

TEST_P(Narrow, HalvesRoundAsTheOpSays) {
  for (const bool to_even : {true, false}) {
    Quantized sketch(1);
    sketch.output(apply_op(Quantize{.to_even = to_even}, {sketch.x, sketch.number(2), sketch.number(3)}));
    for (const int64_t count : {1, 7, 600}) expect_same(sketch, sketch.whole({count}, -300, 300, 0.25), 0);
    expect_same(sketch, floats_tensor({0.24999999F, -0.24999999F, INFINITY, -1e30F}), 0);
  }
}

/// With a largest magnitude of 127 in each row, no number lies near a half.
Tensor whole_rows(Quantized& sketch, const Shape& shape) {
  Tensor x = sketch.whole(shape, -126, 126);
  for (int64_t i = 0; i < x.count(); i += shape.back()) x.data<float>()[i] = -127;
  for (int64_t i = 0; i < x.count(); ++i)
    x.data<float>()[i] *= static_cast<float>(i / shape.back() % 5) * 0.3F;
  return x;
}

TEST_P(Narrow, RowsAreQuantizedAtRunTime) {
  for (const Shape& sizes : {Shape{1, 5, 3}, Shape{13, 70, 40}, Shape{70, 256, 130}}) {
    Quantized sketch(3);
    const Values rows = apply_all(QuantizeRows{}, {sketch.x});
    const Value w = sketch.weights({sizes[2], sizes[1]}, 0, 0.001F);
    sketch.output(unary(Unary::gelu, matmul(cast(rows[0], DType::f32) * rows[1], w, false, true)));
    Tensor x = whole_rows(sketch, {2, sizes[0], sizes[1]});
    EXPECT_TRUE(multiplies_integers(expect_same(sketch, x, 1e-5, 2)));
    x.data<float>()[1] = NAN;
    EXPECT_TRUE(std::isnan(to_floats(sketch.load({.isa = GetParam()}).run({{"x", x}})[0])[0]));
  }
}

TEST_P(Narrow, RecurrentLayersFollowTheirFloatForms) {
  for (const Recurrent& op : {Recurrent{Recurrent::lstm}, Recurrent{Recurrent::gru},
                              Recurrent{.cell = Recurrent::gru, .reset_first = true}}) {
    constexpr int64_t size = 21;
    Quantized sketch(3);
    const Value integers = sketch.constant(sketch.whole({size, op.gates() * size}, -127, 127));
    const Value steps = sketch.constant(sketch.whole({op.gates() * size}, 1, 3, 0.001F));
    sketch.output(apply_op(op, {sketch.x, integers * steps}));
    sketch.output(apply_op(op, {sketch.x, cast(integers, DType::i8), {}, {}, {}, {}, steps}));
    const Model model = sketch.load({.threads = 2, .isa = GetParam()});
    EXPECT_NE(graph_of(model).find("packed_recurrent"), std::string::npos);
    const Tensor x = sketch.dice.tensor({9, 5, op.gates() * size});
    const std::vector<Tensor> y = model.run({{"x", x}});
    // The state is rounded to 1 part in 254.
    EXPECT_LT(relative_error(y[1], to_doubles(y[0])), 0.01);
    expect_same(sketch, x, 0.01);
  }
}

TEST_P(Narrow, AttentionWithQuantizedWeightsIsFused) {
  Quantized sketch(4);
  const Value weights = apply_op(Softmax{}, {matmul(sketch.x, sketch.x, false, true) * 0.25});
  const Value integers = apply_op(Quantize{}, {weights, sketch.number(127)});
  sketch.output(matmul(apply_op(Dequantize{}, {integers, sketch.number(1. / 127)}), sketch.x));
  EXPECT_NE(expect_same(sketch, sketch.dice.tensor({1, 2, 9, 8}), 1e-5).find("rounded_attention"),
            std::string::npos);
}

TEST_P(Narrow, ATableStaysNarrow) {
  for (const int axis : {0, 1}) {
    Quantized sketch(2);
    sketch.output(gather(sketch.weights({3000, 64}, axis, 0.5), cast(sketch.x, DType::i64), 0));
    expect_same(sketch, sketch.whole({2, 7}, 0, 2999), 0);
    EXPECT_LT(Engine::of(sketch.load({.isa = GetParam()})).memory_held(), 3000 * 64 * 2);
  }
}

TEST_P(Narrow, SixteenBitsAreUsedOrSaidNotToBe) {
  for (const char* precision : {"bf16", "fp16"}) {
    for (unsigned seed = 1; seed <= 24; ++seed) {
      Quantized sketch(4, seed);
      Dice& dice = sketch.dice;
      const int64_t groups = dice.between(1, 2), inputs = dice.one_of({17, 32, 50}),
                    outputs = dice.one_of({17, 24, 72});
      const Stepping axis = seed % 2 ? Stepping{} : Stepping{2, dice.between(1, 2), 1, 2};
      // Small whole numbers are exact in 16 bits, and so are their sums.
      const Value w = sketch.constant(
          sketch.whole({groups * outputs, inputs, seed % 2 ? 1 : 2, seed % 2 ? 1 : 3}, -2, 2));
      sketch.output(unary(Unary::relu, apply_op(Conv{{axis, axis}, groups}, {sketch.x, w}) + 1));
      const Model model = sketch.load({.threads = 2, .precision = precision, .isa = GetParam()});
      const kernels::Kernels& kernels = kernels::best(GetParam());
      const bool is_there = (precision[0] == 'b' ? kernels.bfloats : kernels.halves) != nullptr;
      ASSERT_EQ(model.precision(), is_there ? precision : "fp32");
      ASSERT_EQ(graph_of(model).find("float16") != std::string::npos, is_there);
      const Model exact = sketch.load({.threads = 1, .optimize = false});
      const Shape shape{2, dice.between(5, 9), dice.between(5, 30), groups * inputs};
      const Tensor whole = sketch.whole(shape, -3, 3), any = dice.tensor(shape);
      EXPECT_EQ(relative_error(model.run({{"x", whole}})[0], to_doubles(exact.run({{"x", whole}})[0])), 0);
      EXPECT_LT(relative_error(model.run({{"x", any}})[0], to_doubles(exact.run({{"x", any}})[0])), 1. / 256);
    }
  }
}

TEST_P(Narrow, SparseKernelsTakeOnlyLayersThatAreSparseEnough) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    Quantized sketch(4, seed + 1);
    // Too few outputs for a crossed product, which would not be exact.
    const int64_t inputs = 250 + seed, outputs = 90, block = 1 + seed % 2, kept = seed < 9 ? 12 : 1;
    const Tensor w = sketch.whole({outputs, inputs, 1, 1}, 1, 9);
    for (int64_t i = 0; i < outputs / block * inputs; ++i) {
      if (sketch.dice.between(1, kept) == 1 && i >= inputs) continue;
      for (int64_t j = 0; j < block; ++j) w.data<float>()[(i / inputs * block + j) * inputs + i % inputs] = 0;
    }
    const Value x = seed % 3 == 0 ? sketch.rounded(sketch.x, 1, inputs) : sketch.x;
    sketch.output(unary(Unary::relu, apply_op(Conv{Window(2)}, {x, sketch.constant(w)}) * 2 +
                                         sketch.constant(sketch.whole({outputs}, -9, 9))));
    sketch.sparse = true;
    const Shape shape{2, sketch.dice.between(1, 14), sketch.dice.between(1, 14), inputs};
    const std::string graph = expect_same(sketch, sketch.whole(shape, -9, 9), 0, 1 + seed % 3);
    if (seed % 3 == 0 && kept > 1) continue;  // That depends on the CPU's dot product.
    EXPECT_EQ(graph.find("sparse") != std::string::npos, kept > 1) << graph;
    EXPECT_EQ(graph.find("2x1") != std::string::npos, kept > 1 && block == 2) << graph;
  }
}

}  // namespace
}  // namespace sampan
