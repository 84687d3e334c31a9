#include "ops/sequence/matching.h"

#include "kernels/matmul.h"
#include "ops/infer.h"
#include "ops/nn/conv.h"

namespace sampan {
namespace {

Types map_types(int64_t count) { return {{DType::f32, {Shape::dynamic, 1}}, offsets_type(count)}; }

// Makes room for maps of the given shapes, and writes their offsets.
float* allocate_maps(const Call& call, FunctionRef<Shape(int64_t map)> shape_of_map) {
  int64_t* offsets = call.output(1).data<int64_t>();
  const int64_t count = call.output(1).count() - 1;
  offsets[0] = 0;
  for (int64_t i = 0; i < count; ++i) offsets[i + 1] = Shape{offsets[i] + shape_of_map(i).count()}.count();
  return call.allocate(0, DType::f32, {offsets[count], 1}).data<float>();
}

// A channels-last view of a map that is stored channels-first.
Tensor map_view(const float* data, const Shape& map) {
  return Tensor::borrow(DType::f32, map, data)
      .strided({1, map[1], map[2], map[0]}, {0, map[2], 1, map[1] * map[2]});
}

Stepping centred(int64_t taps, int64_t stride) {
  return {.stride = stride, .before = taps / 2, .after = (taps - 1) / 2};
}

}  // namespace

Types MatchMaps::infer(Inputs in) const {
  require_type(in[0], DType::f32, {any_size, any_size, any_size}, "the left sequences");
  require_type(in[2], DType::f32, {any_size, in[0].shape[2]}, "the right sequences");
  const int64_t left = count_sequences(in[1]), right = count_sequences(in[3]);
  require(may_equal(left, right), "there are {} left sequences and {} right ones", left, right);
  return map_types(left);
}

void MatchMaps::run(const Call& call) const {
  const Shape& shape = call.input(0).shape();
  const Sequences left = Sequences::packed(call.input(1), shape[0]);
  const Sequences right = Sequences::packed(call.input(3), call.input(2).shape()[0]);
  const int64_t channels = shape[1], depth = shape[2];
  float* to = allocate_maps(call, [&](int64_t i) {
    return Shape{channels, left.length(i), right.length(i)};
  });
  float* scratch = call.context().scratch(kernels::multiply_scratch);
  for (int64_t i = 0; i < left.count(); ++i) {
    const int64_t height = left.length(i), width = right.length(i);
    const kernels::Matrix b{call.input(2).data<float>() + right.row(i) * depth, 1, depth};
    for (int64_t channel = 0; channel < channels && height * width > 0; ++channel, to += height * width) {
      const kernels::Matrix a{call.input(0).data<float>() + (left.row(i) * channels + channel) * depth,
                              channels * depth};
      kernels::multiply(call.context().kernels(), {height, depth, width, a, b, to, width}, scratch);
    }
  }
}

Types ConvolveMaps::infer(Inputs in) const {
  require_dtype(in[0], DType::f32, "the maps");
  const int64_t count = count_sequences(in[1]);
  require_type(in[2], DType::i64, {count}, "the maps' heights");
  require_type(in[3], DType::i64, {count}, "the maps' widths");
  require_type(in[4], DType::f32, {any_size, any_size, any_size, any_size}, "the filter");
  for (const int64_t stride : {stride_down, stride_across}) Stepping{stride}.check();
  return map_types(count);
}

void ConvolveMaps::run(const Call& call) const {
  const Sequences maps = Sequences::packed(call.input(1), call.input(0).count());
  const int64_t *heights = call.input(2).data<int64_t>(), *widths = call.input(3).data<int64_t>();
  const Shape& filter = call.input(4).shape();
  const auto result_shape = [&](int64_t i) {
    const Shape map{filter[1], heights[i], widths[i]};
    require(map.count() == maps.length(i), "map {} has {} elements, not {}", i, maps.length(i), map);
    return Shape{filter[0], ceil_div(heights[i], stride_down), ceil_div(widths[i], stride_across)};
  };
  const float* to = allocate_maps(call, result_shape);
  const Op conv = Conv{{centred(filter[2], stride_down), centred(filter[3], stride_across)}};
  for (int64_t i = 0; i < maps.count(); ++i) {
    const Shape result = result_shape(i);
    if (result.count() == 0) continue;
    const Tensor inputs[] = {
        map_view(call.input(0).data<float>() + maps.row(i), {filter[1], heights[i], widths[i]}),
        call.input(4)};
    copy_elements(evaluate(conv, inputs, call.context())[0], map_view(to, result));
    to += result.count();
  }
}

}  // namespace sampan
