// The gradient of an op that moves elements moves them back, and adds up those that were repeated.
#include "ops/gradients/backward.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/generate.h"
#include "ops/tensor/index.h"
#include "ops/tensor/pad.h"
#include "ops/tensor/views.h"

namespace sampan {

Values Reshape::gradient(const Backward& b) const { return {reshape_like(b.gradient(), b.in[0])}; }
Values Flatten::gradient(const Backward& b) const { return {reshape_like(b.gradient(), b.in[0])}; }
Values Squeeze::gradient(const Backward& b) const { return {apply_op(Unsqueeze{axes}, {b.gradient()})}; }
Values Unsqueeze::gradient(const Backward& b) const { return {apply_op(Squeeze{axes}, {b.gradient()})}; }
Values Expand::gradient(const Backward& b) const { return {sum_to(b.gradient(), b.in[0])}; }

Values Transpose::gradient(const Backward& b) const {
  Ints back(order.size());
  for (int i = 0; i < std::ssize(order); ++i) back[order[i]] = i;
  return {transpose(b.gradient(), back)};
}

Values Slice::gradient(const Backward& b) const {
  return {apply_op(SetSlice{axes}, {zeros_like(b.in[0]), b.in[1], b.in[2],
                                    b.in.size() > 3 ? b.in[3] : Value{}, b.gradient()})};
}

Values Chunk::gradient(const Backward& b) const {
  Values parts(count, zeros_like(b.gradient()));
  parts[index] = b.gradient();
  return {concat(parts, axis)};
}

Values Concat::gradient(const Backward& b) const {
  Values parts(b.in.size());
  int64_t end = 0;
  for (size_t i = 0; i < parts.size(); ++i) {
    const int64_t start = std::exchange(end, end + b.in[i].shape()[axis]);
    if (b.wants(i)) parts[i] = slice(b.gradient(), axis, start, end);
  }
  return parts;
}

Values Gather::gradient(const Backward& b) const {
  return {scatter(zeros_like(b.in[0]), b.in[1], b.gradient(), axis, ScatterND::add)};
}

Values Pad::gradient(const Backward& b) const {
  const Ints amounts = b.in[1].type().ints();
  Builder& builder = *b.in[1].builder;
  Value g = b.gradient();
  for (int axis = 0; 2 * axis < std::ssize(amounts); ++axis) {
    const int64_t size = b.in[0].shape()[axis], before = amounts[2 * size_t(axis)],
                  after = amounts[2 * size_t(axis) + 1];
    if (before == 0 && after == 0) continue;
    if (mode == constant && before >= 0 && after >= 0) {
      g = slice(g, axis, before, before + size);
      continue;
    }
    // Padding the places themselves tells where each element came from. A constant comes from one past the
    // end.
    const Value places = apply_op(Pad{mode, static_cast<double>(size)},
                                  {iota(builder.ints({size})), builder.ints({before, after})});
    Ints sizes(g.shape().begin(), g.shape().end());
    sizes[axis] = size + 1;
    const Value zeros = sampan::expand(builder.scalar(g.dtype(), 0), builder.ints(sizes));
    g = slice(scatter(zeros, places, g, axis, ScatterND::add), axis, 0, size);
  }
  return {g};
}

}  // namespace sampan
