// Where the filter is constant, the passes pack it once instead. Here it is packed for one call.
#include "ops/nn/conv.h"

#include <algorithm>

#include "ops/fused/cores.h"
#include "ops/runs.h"

namespace sampan {
namespace {

void check(const Window& window, int64_t groups, const Type& x, const Type& filter) {
  const int rank = static_cast<int>(window.size()) + 2;
  require(rank >= 3 && rank <= 5, "a convolution has 1 to 3 spatial axes, not {}", window.size());
  require_rank(x, rank, "the input");
  require_rank(filter, rank, "the filter");
  require<UnsupportedError>(x.dtype == DType::f32 || x.dtype != filter.dtype,
                            "convolutions take float32, not {}", x.dtype);
  require_dtype(x, DType::f32, "the input");
  require_dtype(filter, DType::f32, "the filter");
  require(filter.shape.count() != 0, "the filter {} is empty", filter);
  require(groups >= 1 && groups <= max_window && (filter.shape[0] < 0 || filter.shape[0] % groups == 0),
          "the filter {} cannot be split into {} groups", filter, groups);
  for (const Stepping& axis : window) axis.check();
}

/// Adds a spatial axis of size 1 in front of the only one, which is `axis`: 1 in a map, 2 in a filter.
Tensor as_plane(const Tensor& tensor, int axis) {
  const Shape& s = tensor.shape();
  return tensor.reshaped(axis == 1 ? Shape{s[0], 1, s[1], s[2]} : Shape{s[0], s[1], 1, s[2]});
}

Window plane_of(const Window& window) {
  return window.size() == 1 ? Window{{}, window[0]} : Window(window.end() - 2, window.end());
}

kernels::Packer packer_for(const Context& context) {
  return {context.kernels(), context.memory().shared_from_this(), false};
}

/// Slice `depth` of each image of a volume [N, D, H, W, C], or of one tap's channels where C is (channel,
/// tap).
Tensor slice_of(const Tensor& volume, int64_t depth, int64_t tap = 0, int64_t taps = 1) {
  const Shape &s = volume.shape(), &step = volume.strides();
  return volume.strided({s[0], s[2], s[3], s[4] / taps}, {step[0], step[2], step[3], taps},
                        depth * step[1] + tap);
}

Tensor merge_front(const Tensor& t) {
  return t.reshaped({t.shape()[0] * t.shape()[1], t.shape()[2], t.shape()[3], t.shape()[4]});
}
Tensor merge_depth(const Tensor& f) {
  return f.reshaped({f.shape()[0], f.shape()[1] * f.shape()[2], f.shape()[3], f.shape()[4]});
}

}  // namespace

void check_channels(const Type& x, int64_t wanted) {
  if (may_equal(x.shape.back(), wanted)) return;
  // The map is channels-last here whatever it was in the model, so a mix-up puts the channels on either side.
  const bool elsewhere = x.shape[1] == wanted || x.shape[x.rank() - 2] == wanted;
  fail("the filter takes {} channels, but the input has {}{}", wanted, x.shape.back(),
       elsewhere ? "; another axis has that size, so the data format (NCHW or NHWC) may be wrong"
                 : "; check the input's data format (NCHW or NHWC)");
}

Types Conv::infer(Inputs in) const {
  const Type &x = in[0], &filter = in[1];
  check(window, groups, x, filter);
  check_channels(x, filter.shape[1] < 0 ? Shape::dynamic : filter.shape[1] * groups);
  Shape shape = x.shape;
  for (int axis = 0; axis < std::ssize(window); ++axis) {
    shape[axis + 1] = window[axis].outputs(x.shape[axis + 1], filter.shape[axis + 2]);
  }
  shape.back() = filter.shape[0];
  return {{DType::f32, shape}};
}

void Conv::run(const Call& call) const {
  Context& context = call.context();
  Tensor x = call.input(0), filter = call.input(1), out = call.output();
  if (window.size() == 1) {
    x = as_plane(x, 1), out = as_plane(out, 1), filter = as_plane(filter, 2);
  } else if (window.size() == 3) {
    // The taps along the depth become more channels.
    const Shape s = x.shape();
    const int64_t taps = filter.shape()[2], depth = out.shape()[1];
    const Stepping axis = window[0].resolved(s[1], taps);
    const Tensor stacked = context.temporary(DType::f32, {s[0], depth, s[2], s[3], s[4] * taps});
    fill(stacked, 0);
    context.parallel(depth, [&](int64_t d, int) {
      for (int64_t tap = 0; tap < taps; ++tap) {
        const int64_t source = d * axis.stride - axis.before + tap * axis.dilation;
        if (source >= 0 && source < s[1]) copy_elements(slice_of(x, source), slice_of(stacked, d, tap, taps));
      }
    });
    x = merge_front(stacked), out = merge_front(out), filter = merge_depth(filter);
  }
  kernels::Packer packer = packer_for(context);
  // Transforming the filter for Winograd's method takes as long as about this many pixels do.
  const bool repays_transform = out.shape().count(0, 3) >= 1024;
  const fused::ConvForm form{.may_transform = repays_transform && context.kernels().winograd_filter};
  fused::run_core(fused::convolution(packer, {plane_of(window), groups}, {filter}, form), x, out, context);
}

double Conv::flops(Inputs in, const Types& out) const {
  return 2.0 * static_cast<double>(out[0].shape.count()) *
         static_cast<double>(in[1].shape.count(1, in[1].rank()));
}

Types ConvTranspose::infer(Inputs in) const {
  const Type &x = in[0], &filter = in[1];
  check(window, groups, x, filter);
  check_channels(x, filter.shape[0]);
  const Ints sizes = in.has(2) ? in[2].ints() : Ints();
  require(sizes.empty() || sizes.size() == window.size(),
          "the output size {} must have a number for each spatial axis of {}", sizes, x);
  require(extra.empty() || extra.size() == window.size(),
          "the output padding {} must have a number for each spatial axis of {}", extra, x);
  Shape shape = x.shape;
  for (int axis = 0; axis < std::ssize(window); ++axis) {
    const int64_t size = x.shape[axis + 1], taps = filter.shape[axis + 2],
                  added = extra.empty() ? 0 : extra[axis];
    require(added >= 0 && added <= max_window, "the output padding must lie between 0 and 2^20, not {}",
            extra);
    shape[axis + 1] = Shape::dynamic;
    if (size < 0 || taps < 0 || (!sizes.empty() && sizes[axis] == unknown_int)) continue;
    const Stepping step = window[axis].resolved(size, taps);
    const int64_t base = (size - 1) * step.stride - step.before - step.after + step.dilation * (taps - 1) + 1;
    shape[axis + 1] = sizes.empty() ? base + added : sizes[axis];
    require(shape[axis + 1] >= std::max<int64_t>(base, 0),
            "an output of {} cells does not suit an input of {}, which gives {}", shape[axis + 1], size,
            base);
  }
  shape.back() = filter.shape[1] < 0 ? Shape::dynamic : filter.shape[1] * groups;
  return {{DType::f32, shape}};
}

void ConvTranspose::run(const Call& call) const {
  Context& context = call.context();
  kernels::Packer packer = packer_for(context);
  const auto on_planes = [&](const Tensor& x, const Tensor& filter, const Tensor& out) {
    fused::run_core(fused::transposed_convolution(packer, {plane_of(window), groups}, {filter}), x, out,
                    context, ints_tensor({out.shape()[1], out.shape()[2]}));
  };
  const Tensor &x = call.input(0), &filter = call.input(1), &out = call.output();
  if (window.size() == 1) return on_planes(as_plane(x, 1), as_plane(filter, 2), as_plane(out, 1));
  if (window.size() == 2) return on_planes(x, filter, out);

  // The taps along the depth come out as more channels, and are then added into their slices.
  const Shape& s = out.shape();
  const int64_t taps = filter.shape()[2], depth = x.shape()[1];
  const Stepping axis = window[0].resolved(depth, taps);
  const Tensor stacked = context.temporary(DType::f32, {s[0], depth, s[2], s[3], s[4] * taps});
  if (depth > 0) on_planes(merge_front(x), merge_depth(filter), merge_front(stacked));
  fill(out, 0);
  const int64_t slice = s.count(2, 5);
  for (int64_t i = 0; i < s[0] * depth * taps; ++i) {
    const int64_t target = i / taps % depth * axis.stride - axis.before + i % taps * axis.dilation;
    if (target < 0 || target >= s[1]) continue;
    const float* from = stacked.data<float>() + i / taps * slice * taps + i % taps;
    float* to = out.data<float>() + (i / taps / depth * s[1] + target) * slice;
    for (int64_t k = 0; k < slice; ++k) to[k] += from[k * taps];
  }
}

double ConvTranspose::flops(Inputs in, const Types&) const {
  return 2.0 * static_cast<double>(in[0].shape.count()) *
         static_cast<double>(in[1].shape.count(1, in[1].rank()));
}

}  // namespace sampan
