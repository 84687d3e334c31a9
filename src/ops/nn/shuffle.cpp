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

/// How many times `number` goes into the size of an axis, as int64 [1].
Value quotient_along(Value x, int axis, int64_t number) {
  const int64_t size = x.shape()[axis];
  require(size < 0 || size % number == 0, "the map's {}, {}, is not a multiple of {}",
          axis == 1   ? "height"
          : axis == 2 ? "width"
                      : "number of channels",
          size, number);
  return size_along(x, axis) / x.builder->ints({number});
}

}  // namespace

Value pixel_shuffle(Value x, int64_t factor) {
  require_shuffle(x, factor, "the factor");
  const Value side = x.builder->ints({factor});
  x = unflatten(x, 3, {quotient_along(x, 3, Shape{factor, factor}.count()), side, side});
  return flatten(flatten(transpose(x, {0, 1, 4, 2, 5, 3}), 3, 4), 1, 2);
}

Value pixel_unshuffle(Value x, int64_t factor) {
  require_shuffle(x, factor, "the factor");
  const Value side = x.builder->ints({factor});
  for (const int axis : {2, 1}) x = unflatten(x, axis, {quotient_along(x, axis, factor), side});
  return flatten(transpose(x, {0, 1, 3, 5, 2, 4}), 3, 5);
}

Value channel_shuffle(Value x, int64_t groups) {
  require_shuffle(x, groups, "the number of groups");
  x = unflatten(x, 3, {x.builder->ints({groups}), quotient_along(x, 3, groups)});
  return flatten(transpose(x, {0, 1, 2, 4, 3}), 3, 4);
}

}  // namespace sampan
