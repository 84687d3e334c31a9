#include "ops/detection/box_math.h"

#include "ops/math/elementwise.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/generate.h"
#include "ops/tensor/views.h"

namespace sampan {
namespace {

// The first and the last two coordinates.
std::pair<Value, Value> halves(Value boxes) {
  require(boxes.rank() > 0 && may_equal(boxes.shape().back(), 4),
          "boxes have 4 coordinates, but these are {}", boxes.type());
  return {slice(boxes, -1, 0, 2), slice(boxes, -1, 2, std::numeric_limits<int64_t>::max())};
}

}  // namespace

Value cell_corners(Value height, Value width) {
  Builder& builder = *height.builder;
  return unsqueeze(iota(height), {1, 2, 3}) * builder.ints({0, 1, 0, 1}) +
         unsqueeze(iota(width), {1, 2}) * builder.ints({1, 0, 1, 0});
}

Value encode_boxes(Value priors, Value boxes, double border) {
  const auto [prior_low, prior_high] = halves(priors);
  const auto [low, high] = halves(boxes);
  const Value size = prior_high - prior_low + border;
  const Value move = ((low + high) * 0.5 - (prior_low + size * 0.5)) / size;
  return concat({move, unary(Unary::log, unary(Unary::abs, (high - low + border) / size))}, -1);
}

Value decode_boxes(Value priors, Value deltas, double border) {
  const auto [low, high] = halves(priors);
  const auto [move, growth] = halves(deltas);
  const Value size = high - low + border;
  const Value centre = move * size + (low + size * 0.5), half = unary(Unary::exp, growth) * (size * 0.5);
  return concat({centre - half, centre + half - border}, -1);
}

}  // namespace sampan
