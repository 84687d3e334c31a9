#include "ops/copy.h"

#include <algorithm>

#include "kernels/kernels.h"

namespace sampan {
namespace {

/// Copies [N, A..., B...] from memory that holds it as [N, B..., A...], if that is what `from` is.
bool copy_swapped(const Context& context, const Tensor& from, const Tensor& to) {
  const int rank = from.rank();
  const Shape& shape = from.shape();
  for (int split = 2; split < rank && from.dtype() == DType::f32; ++split) {
    const int64_t a = shape.count(1, split), b = shape.count(split, rank);
    bool matches = std::min(a, b) >= 3;
    for (int axis = 1; axis < rank && matches; ++axis) {
      const int64_t stride = axis < split ? shape.count(axis + 1, split) : shape.count(axis + 1, rank) * a;
      matches = shape[axis] == 1 || from.strides()[axis] == stride;
    }
    if (!matches) continue;
    // In strips across the longer side, so that both the reads and the writes of one stay in the cache.
    constexpr int64_t strip = 256;
    const int64_t strips = ceil_div(std::max(a, b), strip);
    context.parallel_ranges(shape[0] * strips, strip * std::min(a, b), [&](int64_t begin, int64_t end) {
      for (int64_t task = begin; task < end; ++task) {
        const int64_t n = task / strips, first = task % strips * strip,
                      count = std::min(strip, std::max(a, b) - first);
        const int64_t row = b >= a ? first : 0, column = first - row;
        context.kernels().transpose(from.strided({}, {}, n * from.strides()[0] + row * a + column).raw(), a,
                                    b >= a ? count : b, b >= a ? a : count, nullptr,
                                    to.data<float>() + (n * a + column) * b + row, b);
      }
    });
    return true;
  }
  return false;
}

}  // namespace

void copy_in_parallel(const Context& context, const Tensor& from, const Tensor& to) {
  if (from.count() < 1024) return copy_elements(from, to);
  if (copy_swapped(context, from, to)) return;
  const auto axis = static_cast<int>(
      std::find_if(from.shape().begin(), from.shape().end(), [](int64_t size) { return size > 1; }) -
      from.shape().begin());
  const int64_t size = from.shape()[axis];
  context.parallel_ranges(size, from.count() / size, [&](int64_t begin, int64_t end) {
    Shape part = from.shape();
    part[axis] = end - begin;
    copy_elements(from.strided(part, from.strides(), begin * from.strides()[axis]),
                  to.strided(part, to.strides(), begin * to.strides()[axis]));
  });
}

}  // namespace sampan
