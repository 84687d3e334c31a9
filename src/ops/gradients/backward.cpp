#include "ops/gradients/backward.h"

#include "ops/math/elementwise.h"
#include "ops/math/reduce.h"
#include "ops/tensor/views.h"

namespace sampan {
namespace {

Ints sizes_of(Value like) { return {like.shape().begin(), like.shape().end()}; }

}  // namespace

Value sum_to(Value gradient, Value like) {
  if (gradient.shape() == like.shape()) return gradient;
  const int added = gradient.rank() - like.rank();
  Ints axes;
  for (int axis = 0; axis < gradient.rank(); ++axis) {
    if (axis < added || like.shape()[axis - added] != gradient.shape()[axis]) axes.push_back(axis);
  }
  return reshape_like(reduce(Reduce::sum, gradient, axes, false), like);
}

Value reshape_like(Value gradient, Value like) {
  return gradient.shape() == like.shape() ? gradient : reshape(gradient, sizes_of(like));
}

Value zeros_like(Value like) { return expand(scalar_like(like, 0), like.builder->ints(sizes_of(like))); }

}  // namespace sampan
