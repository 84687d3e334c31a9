#include "ops/detection/deformable.h"

#include <algorithm>
#include <cmath>

#include "ops/detection/blend.h"
#include "ops/infer.h"
#include "ops/nn/conv.h"
#include "ops/tensor/views.h"

namespace sampan {
namespace {

// Adds `channels` of the map [height, width, depth] at (y, x), times `weight`.
void add_sample(const float* map, const Shape& shape, float y, float x, float weight, int64_t channels,
                float* sums) {
  const int64_t height = shape[1], width = shape[2], depth = shape[3];
  if (!(y > -1 && x > -1 && y < static_cast<float>(height) && x < static_cast<float>(width))) return;
  const float top = std::floor(y), left = std::floor(x);
  for (int corner = 0; corner < 4; ++corner) {
    const int64_t row = static_cast<int64_t>(top) + corner / 2,
                  column = static_cast<int64_t>(left) + corner % 2;
    if (row < 0 || row >= height || column < 0 || column >= width) continue;
    const float share = (corner / 2 ? y - top : 1 - (y - top)) * (corner % 2 ? x - left : 1 - (x - left));
    blend(sums, map + (row * width + column) * depth, share * weight, channels);
  }
}

}  // namespace

Types DeformedWindows::infer(Inputs in) const {
  down.check();
  across.check();
  for (const int64_t number : {rows, columns, groups, shift_groups}) {
    require(number >= 1 && number <= 1 << 16, "taps and groups must number 1 to 65536, not {}", number);
  }
  require_type(in[0], DType::f32, {any_size, any_size, any_size, any_size}, "the map");
  const Shape& x = in[0].shape;
  require(x[3] < 0 || (x[3] % groups == 0 && x[3] % shift_groups == 0),
          "{} channels cannot form {} groups and {} deformable groups", x[3], groups, shift_groups);
  Shape shape{x[0], down.outputs(x[1], rows), across.outputs(x[2], columns), shift_groups * rows * columns};
  if (in.has(2)) require_type(in[2], DType::f32, shape, "the mask, channels last,");
  shape[3] *= 2;
  require_type(in[1], DType::f32, shape, "the offsets, channels last,");
  shape[3] = Shape{rows, columns, x[3]}.count();
  return {{DType::f32, shape}};
}

void DeformedWindows::run(const Call& call) const {
  const Shape &shape = call.input(0).shape(), &out = call.output().shape();
  const int64_t taps = rows * columns, per_group = shape[3] / groups, per_shift = shape[3] / shift_groups;
  const int64_t above = down.resolved(shape[1], rows).before,
                left = across.resolved(shape[2], columns).before;
  const float* shifts = call.input(1).data<float>();
  const float* weights = call.has(2) ? call.input(2).data<float>() : nullptr;
  call.context().parallel_ranges(out.count(0, 3), 4 * out[3], [&](int64_t begin, int64_t end) {
    for (int64_t window = begin; window < end; ++window) {
      const float* map = call.input(0).data<float>() + window / (out[1] * out[2]) * shape.count(1, 4);
      const int64_t y = window / out[2] % out[1] * down.stride - above,
                    x = window % out[2] * across.stride - left;
      float* sums = call.output().data<float>() + window * out[3];
      std::fill_n(sums, out[3], 0.f);
      // A run of channels lies in one group of either kind.
      for (int64_t first = 0, run = 0; first < shape[3]; first += run) {
        run = std::min(per_group - first % per_group, per_shift - first % per_shift);
        float* to = sums + first / per_group * taps * per_group + first % per_group;
        int64_t at = (window * shift_groups + first / per_shift) * taps;
        for (int64_t tap = 0; tap < taps; ++tap, ++at, to += per_group) {
          const int64_t row = y + tap / columns * down.dilation, column = x + tap % columns * across.dilation;
          add_sample(map + first, shape, static_cast<float>(row) + shifts[2 * at],
                     static_cast<float>(column) + shifts[2 * at + 1], weights ? weights[at] : 1, run, to);
        }
      }
    }
  });
}

Value deformable_conv(Value x, Value shifts, Value weights, Value filter, const Window& window,
                      int64_t groups, int64_t shift_groups) {
  require_rank(filter.type(), 4, "the filter");
  const Shape& taps = filter.shape();
  require<UnsupportedError>(taps[2] >= 0 && taps[3] >= 0, "the filter {} must have a fixed height and width",
                            filter.type());
  const DeformedWindows sample{window[0], window[1], taps[2], taps[3], groups, shift_groups};
  const Value pointwise = unsqueeze(flatten(channels_last(filter), 1, 3), {2, 3});
  return apply_op(Conv{Window(2), groups}, {apply_op(sample, {x, shifts, weights}), pointwise});
}

}  // namespace sampan
