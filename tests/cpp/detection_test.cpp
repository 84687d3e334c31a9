// Detection and sequence ops where Paddle is no oracle: bad input, and extremes that it crashes or hangs on.
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "core/memory.h"
#include "kernels/dispatch.h"
#include "ops/detection/nms.h"
#include "ops/detection/proposals.h"
#include "ops/detection/ranking.h"
#include "ops/detection/regions.h"
#include "ops/sequence/decode.h"
#include "ops/sequence/recurrent.h"
#include "ops/sequence/rows.h"

namespace sampan {
namespace {

constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

using Floats = std::vector<float>;

Tensor floats(const Shape& shape, const Floats& values) { return floats_tensor(values).reshaped(shape); }
Tensor zeros(const Shape& shape) { return {DType::f32, shape}; }

std::vector<Tensor> run(const Op& op, const std::vector<Tensor>& inputs) {
  Context context(std::make_shared<Memory>(nullptr, size_t{1} << 24), kernels::best());
  return evaluate(op, inputs, context);
}

void expect_refusal(const Op& op, const std::vector<Tensor>& inputs, std::string_view cause) {
  try {
    run(op, inputs);
    ADD_FAILURE() << op.name() << " ran, despite: " << cause;
  } catch (const Error& error) {
    EXPECT_NE(std::string_view(error.what()).find(cause), std::string_view::npos) << error.what();
  }
}

TEST(Ranking, IsAStableSortHoweverFewAreExpected) {
  std::mt19937 random(1);
  Floats scores(3 * 500);
  for (float& score : scores) score = static_cast<float>(random() % 41) / 10 - 2;
  scores[7] = not_a_number;
  scores[3] = 0.f;
  scores[2] = -0.f;
  Ints expected;
  for (int64_t i = 0; i < std::ssize(scores); ++i) {
    if (i / 500 != 1 && i % 500 < 333 && scores[i] > -1) expected.push_back(i);
  }
  std::stable_sort(expected.begin(), expected.end(),
                   [&](int64_t a, int64_t b) { return scores[a] > scores[b]; });
  for (const int64_t guess : {-1, 0, 1, 7, 100, 10000}) {
    Ints visited;
    visit_best_first({scores.data(), 333, 3, 500, 1}, -1, guess,
                     [&](int64_t row, int64_t column, float score) {
                       visited.push_back(row * 500 + column);
                       return score == scores[visited.back()];
                     });
    EXPECT_EQ(visited, expected) << guess;
  }
}

TEST(Overlap, OfPolygonsAllowsForNotches) {
  const float square[] = {0, 0, 2, 0, 2, 2, 0, 2}, dart[] = {0, 0, 0, 2, 0.5f, 0.5f, 2, 0};
  const float point[] = {1, 1, 1, 1, 1, 1, 1, 1};
  EXPECT_FLOAT_EQ(polygon_overlap(square, square, 4), 1);
  EXPECT_FLOAT_EQ(polygon_overlap(dart, square, 4), 0.25f);
  EXPECT_EQ(polygon_overlap(point, square, 4), 0);
}

TEST(MulticlassNms, IgnoresNanScoresAndSurvivesNanBoxes) {
  const Tensor boxes = floats({1, 3, 4}, {0, 0, 1, 1, 5, 5, 6, 6, not_a_number, 0, 1, 1});
  const auto out = run(MulticlassNms{}, {boxes, floats({1, 1, 3}, {not_a_number, 0.9f, 0.5f})});
  EXPECT_EQ(to_ints(out[1]), (Ints{1, 2}));
}

TEST(MulticlassNms, TakesNoBoxesAndRefusesOddOnes) {
  const auto out =
      run(MulticlassNms{}, {zeros({2, 0, 4}), zeros({2, int64_t{1} << (sizeof(size_t) == 4 ? 26 : 30), 0})});
  EXPECT_EQ(out[0].shape(), (Shape{0, 6}));
  EXPECT_EQ(to_ints(out[2]), (Ints{0, 0}));
  expect_refusal(MulticlassNms{}, {zeros({1, 3, 5}), zeros({1, 2, 3})}, "coordinates, not 5");
  expect_refusal(MulticlassNms{}, {zeros({1, 3, 4}), zeros({1, 2, 4})}, "the scores must be float32[1,?,3]");
}

TEST(CollectProposals, CountsAnImageThatKeepsNothing) {
  const auto out = run(CollectProposals{2}, {zeros({3, 4}), floats({3}, {0.9f, 0.1f, 0.8f}),
                                             ints_tensor({0, 1, 2}), ints_tensor({0, 1, 2, 3})});
  EXPECT_EQ(to_ints(out[1]), (Ints{0, 1, 1, 2}));
}

TEST(Regions, WildBoxesCostLittleAndStayInBounds) {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  const Tensor map = floats({1, 2, 2, 1}, {1, 2, 3, 4}), offsets = ints_tensor({0, 4});
  const Tensor boxes = floats({4, 4}, {-1024, -1024, 1024, 1024, -3e38f, -1e18f, 3e38f, 1e18f, not_a_number,
                                       0, 1, 1, 0, -infinity, infinity, 1});
  // The samples at -0.5, 0.5 and 1.5 each way add up to 9 times the mean.
  EXPECT_FLOAT_EQ(to_floats(run(RoiAlign{}, {map, boxes, offsets})[0])[0], 22.5f / (2048 * 2048));
  EXPECT_EQ(to_floats(run(RoiPool{}, {map, boxes, offsets})[0])[0], 4);
  EXPECT_EQ(to_floats(run(PositionRoiPool{}, {map, boxes, offsets})[0])[0], 2.5f);
  expect_refusal(RoiAlign{}, {map, boxes, ints_tensor({0, 1, 4})}, "boxes for 2 images, but 1 maps");
}

TEST(Sequences, BadOffsetsAreNamed) {
  const Tensor x = zeros({4, 2});
  expect_refusal(SequenceReverse{}, {x, ints_tensor({})}, "no sequence offsets");
  expect_refusal(SequenceReverse{}, {x, ints_tensor({0, 5})}, "there are 4 rows");
  expect_refusal(SequenceReverse{}, {x, ints_tensor({0, 9, 4})}, "must not decrease");
  expect_refusal(OffsetsOf{}, {ints_tensor({2, -1})}, "cannot have length -1");
  expect_refusal(SequenceUnpad{}, {x, ints_tensor({1, 1, 3, 1})}, "sequence 2 has length 3");
  expect_refusal(SequencePad{}, {x, ints_tensor({0, 4}), zeros({1}), ints_tensor({3})},
                 "cannot be padded to 3");
  // A 32-bit system refuses the shape before it asks for memory.
  using TooLarge = std::conditional_t<sizeof(size_t) == 4, InputError, MemoryError>;
  EXPECT_THROW(run(SequenceRepeat{}, {zeros({1, 2}), {}, ints_tensor({int64_t{1} << 35})}), TooLarge);
}

TEST(Recurrent, AnEmptySequenceKeepsItsFirstState) {
  const Recurrent sum{.candidate = Recurrent::identity};
  const auto out = run(sum, {floats({2, 2, 1}, {1, 2, 3, 4}), floats({1, 1}, {1}), ints_tensor({0, 2}),
                             floats({2, 1}, {10, 20})});
  EXPECT_EQ(to_floats(out[0]), (Floats{0, 22, 0, 26}));
  EXPECT_EQ(to_floats(out[1]), (Floats{10, 26}));
  expect_refusal(sum, {zeros({2, 1, 1}), zeros({1, 1}), ints_tensor({3})}, "has length 3");
}

TEST(GatherTree, RefusesAParentOutsideTheBeam) {
  const Tensor labels = ints_tensor({1, 2, 3, 4}).reshaped({2, 1, 2});
  expect_refusal(GatherTree{}, {labels, ints_tensor({0, 0, 0, 2}).reshaped({2, 1, 2})},
                 "parent 2 is not one of 2");
}

}  // namespace
}  // namespace sampan
