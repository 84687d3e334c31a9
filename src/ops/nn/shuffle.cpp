#include "ops/nn/shuffle.h"

#include "ops/math/elementwise.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/rearrange.h"
#include "ops/tensor/views.h"

namespace sampan {
namespace {

void require_shuffle(Value x, int64_t number, std::string_view what) {
  require_rank(x.type(), 4, "the input");
  require(number > 0, "{} must be positive, but is {}", what, number);
}

}  // namespace

Value pixel_shuffle(Value x, int64_t factor) {
  require_shuffle(x, factor, "the factor");
  const Value cells = transpose(reshape(x, {0, 0, 0, -1, factor, factor}), {0, 1, 4, 2, 5, 3});
  return flatten(flatten(cells, 3, 4), 1, 2);
}

Value pixel_unshuffle(Value x, int64_t factor) {
  require_shuffle(x, factor, "the factor");
  const Value side = x.builder->ints({factor});
  for (const int axis : {2, 1}) x = unflatten(x, axis, {size_along(x, axis) / side, side});
  return flatten(transpose(x, {0, 1, 3, 5, 2, 4}), 3, 5);
}

Value channel_shuffle(Value x, int64_t groups) {
  require_shuffle(x, groups, "the number of groups");
  return flatten(transpose(reshape(x, {0, 0, 0, groups, -1}), {0, 1, 2, 4, 3}), 3, 4);
}

}  // namespace sampan
