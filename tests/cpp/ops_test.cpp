// What the scan against Paddle cannot reach: errors, unknown sizes, and inputs that Paddle refuses or crashes
// on.
#include <gtest/gtest.h>

#include <cmath>
#include <set>
#include <sstream>

#include "core/memory.h"
#include "core/thread_pool.h"
#include "formats/translate.h"
#include "graph/graph.h"
#include "kernels/dispatch.h"
#include "ops/math/einsum.h"
#include "ops/math/formulas.h"
#include "ops/math/linalg.h"
#include "ops/math/matmul.h"
#include "ops/math/order.h"
#include "ops/math/reduce.h"
#include "ops/nn/grid_sample.h"
#include "ops/nn/group_norm.h"
#include "ops/nn/linear.h"
#include "ops/nn/shuffle.h"
#include "ops/tensor/array.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/generate.h"
#include "ops/tensor/index.h"
#include "ops/tensor/pad.h"
#include "ops/tensor/rearrange.h"
#include "ops/tensor/views.h"

namespace sampan {
namespace {

constexpr int64_t any = Shape::dynamic;
constexpr int64_t lowest = std::numeric_limits<int64_t>::min(), highest = std::numeric_limits<int64_t>::max();
constexpr float nan = std::numeric_limits<float>::quiet_NaN(),
                infinity = std::numeric_limits<float>::infinity();

using Floats = std::vector<float>;

class Ops : public testing::Test {
 protected:
  std::vector<Tensor> run_all(const Op& op, const std::vector<Tensor>& inputs) {
    return evaluate(op, inputs, context);
  }
  Tensor run(const Op& op, const std::vector<Tensor>& inputs) { return run_all(op, inputs)[0]; }
  Ints on_ints(Binary::Kind kind, const Ints& x, const Ints& y) {
    return to_ints(run(Binary{kind}, {ints_tensor(x), ints_tensor(y)}));
  }
  Value input(const Shape& shape, DType dtype = DType::f32) { return graph.add_parameter({dtype, shape}); }

  testing::AssertionResult refuses(const Op& op, const std::vector<Tensor>& inputs, std::string_view reason) {
    try {
      run(op, inputs);
    } catch (const InputError& error) {
      return testing::AssertionResult(std::string_view(error.what()).find(reason) != std::string::npos)
             << error.what();
    }
    return testing::AssertionFailure() << "there was no error";
  }

  ThreadPool pool{3};
  Context context{std::make_shared<Memory>(), kernels::best(), &pool};
  Graph graph;
};

TEST_F(Ops, ReshapeKeepsTheSizesThatItCan) {
  EXPECT_EQ(reshape(input({any, any, 360}), {0, -1, 3, 8, 15}).shape(), Shape({any, any, 3, 8, 15}));
  EXPECT_EQ(reshape(input({any, 12, 4}), Ints{0, -1}).shape(), Shape({any, 48}));
  EXPECT_EQ(reshape(input({0, 6}), {-1, 2}).shape(), Shape({0, 2}));
  EXPECT_THROW(reshape(input({any, 12, 4}), {0, 5, -1}), InputError);
  EXPECT_THROW(reshape(input({4}), {-1, -1}), InputError);
  EXPECT_THROW(reshape(input({4}), {highest, highest}), InputError);
}

TEST_F(Ops, PartlyKnownShapesFlowThroughShapeArithmetic) {
  const Value x = input({any, 8, any}), sizes = cast(shape_of(x), DType::i32);
  const Value batch = gather(sizes, graph.scalar(DType::i64, 0), 0), channels = pick(sizes, 0, 1);
  const Value wanted = stack({channels, batch, channels + 1}, 0);
  EXPECT_EQ(expand(input({1}), wanted).shape(), Shape({8, any, 9}));
  EXPECT_EQ(tile(x, graph.ints({1, 2, 1})).shape(), Shape({any, 16, any}));
}

TEST_F(Ops, APartlyKnownListMayBeReshapedToAnUnknownLength) {
  const Value sizes = reshape(shape_of(input({any, 8})), input({1}, DType::i64));
  EXPECT_EQ(gather(sizes, graph.ints({1}), 0).shape(), Shape({1}));
}

TEST_F(Ops, ShufflesKeepTheSizesOfAnEmptyBatch) {
  const Value x = input({0, 2, 4, 8});
  EXPECT_EQ(pixel_shuffle(x, 2).shape(), Shape({0, 4, 8, 2}));
  EXPECT_EQ(pixel_unshuffle(x, 2).shape(), Shape({0, 1, 2, 32}));
  EXPECT_EQ(channel_shuffle(x, 2).shape(), x.shape());
  EXPECT_EQ(pixel_shuffle(input({any, any, 4, 8}), 2).shape(), Shape({any, any, 8, 2}));
  EXPECT_THROW(pixel_shuffle(x, 3), InputError);
  EXPECT_THROW(pixel_shuffle(x, highest), InputError);
}

TEST_F(Ops, ATensorArraysShapesMustAddUp) {
  const auto refused = [&](const Tensor& shapes) {
    return refuses(ArrayRead{}, {floats_tensor({1, 2, 3, 4}), shapes, ints_tensor({1})}, "tensor array");
  };
  EXPECT_TRUE(refused(ints_tensor({-1, 5}).reshaped({2, 1})));
  EXPECT_TRUE(refused(ints_tensor({1, 2}).reshaped({2, 1})));
  EXPECT_TRUE(refused(Tensor(DType::i64, {1 << 28, 0})));
}

TEST_F(Ops, ThreadsShareAProductAlongEitherSide) {
  for (const auto& [m, n] : {std::pair{100, 7}, std::pair{7, 100}, std::pair{20, 20}}) {
    constexpr int k = 1000;
    Floats a(m * k), b(k * n), expected;
    for (int i = 0; i < m * k; ++i) a[i] = static_cast<float>(i % k == i / k);
    for (int i = 0; i < k * n; ++i) b[i] = static_cast<float>(i);
    expected.assign(b.begin(), b.begin() + m * n);
    const std::vector<Tensor> in{Tensor::copy_of({m, k}, a.data()), Tensor::copy_of({k, n}, b.data())};
    EXPECT_EQ(to_floats(run(MatMul{}, in)), expected);
    EXPECT_EQ(to_floats(run(Linear{}, in)), expected);
  }
}

TEST_F(Ops, SlicesTakeAnyBounds) {
  const auto cut = [&](int64_t start, int64_t end, int64_t step) {
    return to_ints(run(Slice{{0}}, {ints_tensor({0, 1, 2, 3}), ints_tensor({start}), ints_tensor({end}),
                                    ints_tensor({step})}));
  };
  EXPECT_EQ(cut(lowest, highest, highest), Ints({0}));
  EXPECT_EQ(cut(highest, lowest, lowest), Ints({3}));
  EXPECT_EQ(cut(-1, lowest, -2), Ints({3, 1}));
  EXPECT_EQ(cut(-1, -highest, -1), Ints({3, 2, 1, 0}));
  EXPECT_EQ(cut(3, 1, 1), Ints());
  EXPECT_THROW(cut(0, 4, 0), InputError);
}

TEST_F(Ops, IntegerArithmeticHasNoUndefinedCases) {
  EXPECT_EQ(on_ints(Binary::add, {highest}, {1}), Ints({lowest}));
  EXPECT_EQ(on_ints(Binary::divide, {lowest, -7}, {-1, 2}), Ints({lowest, -3}));
  EXPECT_EQ(on_ints(Binary::floor_divide, {lowest, -7}, {-1, 2}), Ints({lowest, -4}));
  EXPECT_EQ(on_ints(Binary::remainder, {lowest, -7, 7}, {-1, 2, -2}), Ints({0, 1, -1}));
  EXPECT_EQ(on_ints(Binary::power, {2, 2, -1, 3}, {64, -1, -3, 39}), Ints({0, 0, -1, 4052555153018976267}));
  EXPECT_TRUE(refuses(Binary{Binary::remainder}, {ints_tensor({1}), ints_tensor({0})}, "divided by zero"));
  EXPECT_EQ(to_ints(run(Cast{DType::i64}, {floats_tensor({nan, infinity, -1e30f})})),
            Ints({0, highest, lowest}));
}

TEST_F(Ops, EveryShortFloatSurvivesARoundTrip) {
  for (const DType dtype : {DType::f16, DType::bf16}) {
    const Tensor all(dtype, {65536});
    auto* bits = static_cast<uint16_t*>(all.raw());
    for (int i = 0; i < 65536; ++i) bits[i] = i;
    const Tensor wide = run(Cast{DType::f64}, {all}), back = run(Cast{dtype}, {wide});
    for (int i = 0; i < 65536; ++i) {
      ASSERT_TRUE(std::isnan(wide.data<double>()[i]) || static_cast<uint16_t*>(back.raw())[i] == i) << i;
    }
  }
  const Tensor halves =
      run(Cast{DType::f16}, {floats_tensor({2049, 2051, 65519, 65520, 0x1p-25f, 0x1.8p-24f})});
  EXPECT_EQ(to_floats(run(Cast{DType::f32}, {halves})), Floats({2048, 2052, 65504, infinity, 0, 0x1p-23f}));
}

TEST_F(Ops, ThreadsShareABroadcastAnywhere) {
  const Tensor x = run(Range{}, {ints_tensor({0}), ints_tensor({300007 * 3}), ints_tensor({1})});
  const Ints sums = to_ints(run(Binary{Binary::add}, {x.reshaped({300007, 3}), ints_tensor({0, 10, 20})}));
  for (int64_t i = 0; i < std::ssize(sums); ++i) ASSERT_EQ(sums[i], i + i % 3 * 10);
}

TEST_F(Ops, IndicesAreChecked) {
  const Tensor x = floats_tensor({1, 2, 3}), beyond = ints_tensor({3}), row = beyond.reshaped({1, 1});
  EXPECT_TRUE(refuses(Gather{}, {x, beyond}, "index 3 is out of range for an axis of size 3"));
  EXPECT_TRUE(refuses(Gather{}, {x, ints_tensor({lowest})}, "out of range"));
  EXPECT_TRUE(refuses(Gather{.wraps = false}, {x, ints_tensor({-1})}, "negative"));
  EXPECT_TRUE(refuses(TakeAlong{}, {x, beyond}, "out of range"));
  EXPECT_TRUE(refuses(GatherND{}, {x, row}, "out of range"));
  EXPECT_TRUE(refuses(ScatterND{}, {x, row, floats_tensor({0})}, "out of range"));
  EXPECT_TRUE(
      refuses(SetSlice{{0}}, {x, ints_tensor({0}), ints_tensor({2}), Tensor(), x}, "cannot be written"));
  EXPECT_TRUE(refuses(TopK{}, {x, ints_tensor({4})}, "k is 4"));
}

TEST_F(Ops, PaddingMayCropAndMayExceedTheAxis) {
  const auto pad = [&](Pad::Mode mode, int64_t before, int64_t after) {
    return to_ints(run(Pad{mode, 9}, {ints_tensor({1, 2, 3}), ints_tensor({before, after})}));
  };
  EXPECT_EQ(pad(Pad::constant, -1, 2), Ints({2, 3, 9, 9}));
  EXPECT_EQ(pad(Pad::constant, 5, -6), Ints({9, 9}));
  EXPECT_EQ(pad(Pad::reflect, 5, 0), Ints({2, 1, 2, 3, 2, 1, 2, 3}));
  EXPECT_EQ(pad(Pad::circular, 4, -2), Ints({3, 1, 2, 3, 1}));
  EXPECT_THROW(pad(Pad::constant, -2, -2), InputError);
  EXPECT_THROW(pad(Pad::constant, highest, highest), InputError);
}

TEST_F(Ops, EmptyReductions) {
  const Tensor floats(DType::f32, {2, 0}), flags(DType::boolean, {1, 0});
  EXPECT_EQ(to_floats(run(Reduce{Reduce::product, {1}}, {floats})), Floats({1, 1}));
  EXPECT_EQ(to_ints(run(Reduce{Reduce::max, {1}}, {flags})), Ints({0}));
  EXPECT_EQ(to_ints(run(Reduce{Reduce::min, {1}}, {flags})), Ints({1}));
  for (const DType dtype : {DType::f16, DType::bf16}) {
    const Tensor ones = run(Reduce{Reduce::product, {1}}, {Tensor(dtype, {2, 0})});
    EXPECT_EQ(to_floats(run(Cast{DType::f32}, {ones})), Floats({1, 1}));
  }
  EXPECT_TRUE(refuses(Reduce{Reduce::max, {1}}, {floats}, "empty axis"));
  EXPECT_TRUE(refuses(ArgExtreme{1}, {floats}, "no element"));
}

TEST_F(Ops, TopKKeepsTiesInOrder) {
  Floats values(1000, 1);
  values[700] = nan;
  values[900] = 2;
  values[1] = -0.f;
  values[0] = 0;
  EXPECT_EQ(to_ints(run_all(TopK{}, {floats_tensor(values), ints_tensor({4})})[1]), Ints({700, 900, 2, 3}));
  EXPECT_EQ(to_ints(run_all(TopK{0, false}, {floats_tensor(values), ints_tensor({3})})[1]), Ints({0, 1, 2}));
}

TEST_F(Ops, RangesAreBounded) {
  EXPECT_EQ(to_ints(run(Range{}, {ints_tensor({lowest}), ints_tensor({highest}), ints_tensor({highest})})),
            Ints({lowest, -1, highest - 1}));
  EXPECT_TRUE(
      refuses(Range{}, {ints_tensor({lowest}), ints_tensor({highest}), ints_tensor({1})}, "too long"));
  EXPECT_TRUE(refuses(Range{}, {floats_tensor({0}), floats_tensor({nan}), floats_tensor({1})}, "no length"));
  EXPECT_TRUE(refuses(Range{}, {floats_tensor({0}), floats_tensor({1}), floats_tensor({0})}, "step is 0"));
}

TEST_F(Ops, AWildGridReadsNothingOutside) {
  const Tensor map = floats_tensor({1, 2, 3, 4}).reshaped({1, 2, 2, 1});
  const Tensor grid = floats_tensor({nan, 0, 1e30f, -1e30f, -infinity, infinity}).reshaped({1, 1, 3, 2});
  EXPECT_EQ(to_floats(run(GridSample{}, {map, grid})), Floats({0, 0, 0}));
  EXPECT_EQ(to_floats(run(GridSample{.outside = GridSample::border}, {map, grid})), Floats({0, 2, 3}));
}

TEST_F(Ops, GroupNormSurvivesALargeMean) {
  const std::vector<double> values{1e9 + 1, 1e9 - 1};
  EXPECT_EQ(to_floats(run(GroupNorm{1, 0}, {Tensor::copy_of({1, 2, 1}, values.data())})), Floats({1, -1}));
  EXPECT_TRUE(refuses(GroupNorm{2}, {Tensor(DType::f32, {1, 4, 3})}, "data format"));
}

TEST_F(Ops, BadMatricesAreNamed) {
  const Tensor singular = floats_tensor({1, 2, 2, 4}).reshaped({2, 2});
  EXPECT_TRUE(refuses(Solve{}, {singular, singular}, "singular"));
  EXPECT_TRUE(refuses(Cholesky{}, {singular}, "positive definite"));
  EXPECT_TRUE(refuses(Pivots{}, {singular.reshaped({1, 4})}, "square"));
}

TEST_F(Ops, EinsumRefusesMalformedEquations) {
  const Value x = input({2, 2});
  for (const char* equation :
       {"", "i", "ijk", "ij,jk", "ij->k", "ij->ii", "i.->i", "......", "ij->i->j", "01"}) {
    EXPECT_THROW(einsum(equation, {x}), InputError) << equation;
  }
  EXPECT_THROW(einsum("ii", {input({2, 3})}), InputError);
  EXPECT_EQ(einsum("ij,jk", {input({any, 3}), input({3, 5})}).shape(), Shape({any, 5}));
}

TEST(Rules, NoOpHasTwo) {
  for (const auto names : {&formats::Rule::legacy, &formats::Rule::pir}) {
    std::set<std::string> seen;
    for (const formats::Rule& rule : formats::all_rules()) {
      std::istringstream words{std::string(rule.*names)};
      for (std::string name; words >> name;) EXPECT_TRUE(seen.insert(name).second) << name;
    }
  }
}

}  // namespace
}  // namespace sampan
