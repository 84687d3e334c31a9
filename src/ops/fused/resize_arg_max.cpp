#include "ops/fused/resize_arg_max.h"

#include <algorithm>

#include "ops/fused/cores.h"

namespace sampan::fused {

Types ResizeArgMax::infer(Inputs in) const {
  require_rank(in[0], 4, "the map");
  require_dtype(in[0], DType::f32, "the map");
  require(resize.mode != Resize::cubic && (dtype == DType::i32 || dtype == DType::i64),
          "only a nearest or a linear resize gives places, and only as int32 or int64");
  const Shape shape = resize.infer(in)[0].shape;
  require(shape[3] != 0, "{} has no channels", in[0]);
  return {{dtype, {shape[0], shape[1], shape[2]}}};
}

void ResizeArgMax::run(const Call& call) const {
  Context& context = call.context();
  const kernels::Kernels& kernels = context.kernels();
  const Extent from = Extent::of(call.input(0).shape(), 4);
  const Tensor& out = call.output();
  const int64_t height = out.shape()[1], width = out.shape()[2], row = width * from.channels;
  // A map that keeps its size is copied, whatever the scale says.
  const bool is_copy = height == from.height && width == from.width;
  const Type x = Type::of(call.input(0)), absent{.present = false};
  const Type scales = call.has(2) && !is_copy ? Type::of(call.input(2)) : absent;
  const Type* types[] = {&x, &absent, &scales};
  const std::vector<kernels::Tap> down = resize_taps(resize, Inputs(types), 0, height);
  const std::vector<kernels::Tap> across = resize_taps(resize, Inputs(types), 1, width);

  // Two input rows at a time are kept, widened and with a plane for each channel, so that the lanes are
  // pixels.
  const int64_t step = round_up(3 * row + width, 16), rows = from.images * height,
                threads = context.threads();
  float* const all_scratch = context.scratch(step * threads);
  context.parallel(threads, [&](int64_t task, int thread) {
    float* const widened = all_scratch + thread * step + 2 * row;
    auto* const places = reinterpret_cast<int32_t*>(widened + row);
    int64_t held[2] = {-1, -1};
    const auto planes_of = [&](int64_t source) {
      float* planes = all_scratch + thread * step + source % 2 * row;
      if (std::exchange(held[source % 2], source) != source) {
        kernels.resample(call.input(0).data<float>() + source * from.row(), across.data(), width,
                         from.channels, widened);
        kernels.transpose(widened, from.channels, width, from.channels, nullptr, planes, width);
      }
      return planes;
    };
    for (int64_t y = rows * task / threads; y < rows * (task + 1) / threads; ++y) {
      const kernels::Tap& tap = down[y % height];
      const int64_t top = y / height * from.height;
      kernels.blend_arg_max(planes_of(top + tap.low), planes_of(top + tap.high), tap.weight, from.channels,
                            width, dtype == DType::i32 ? out.data<int32_t>() + y * width : places);
      if (dtype == DType::i64) std::copy_n(places, width, out.data<int64_t>() + y * width);
    }
  });
}

}  // namespace sampan::fused
