#include "vision/preparation.h"

#include <algorithm>
#include <cmath>

#include "core/elements.h"
#include "core/memory.h"

namespace sampan::vision {
namespace {

bool is_picture(const Port& port) {
  return port.dtype == DType::f32 && port.shape.rank() == 4 && may_equal(port.shape[1], channels);
}

std::optional<Size> declared_size(const std::vector<Port>& inputs) {
  const auto port = std::ranges::find_if(inputs, is_picture);
  if (port == inputs.end() || port->shape[2] <= 0 || port->shape[3] <= 0) return std::nullopt;
  return checked_size(static_cast<double>(port->shape[3]), static_cast<double>(port->shape[2]));
}

/// What a detector is told of the picture's size through `port`. Empty if that is no such input.
std::vector<double> size_facts(const Port& port, Size picture, const Prepared& prepared) {
  if (port.shape.rank() != 2) return {};
  const double height = picture.height, width = picture.width;
  const double new_height = prepared.filled.height, new_width = prepared.filled.width;
  const std::string& name = port.name;
  // PaddleHub puts a prefix before the names.
  if (name.ends_with("scale_factor")) return {prepared.scale.y, prepared.scale.x};
  if (name.ends_with("im_shape") && port.shape[1] != 3) return {new_height, new_width};
  // These three are from before version 2.
  if (name.ends_with("im_shape")) return {height, width, 1};
  if (name.ends_with("im_size")) return {height, width};
  if (name.ends_with("im_info")) return {new_height, new_width, prepared.scale.x};
  return {};
}

Tensor row_of(DType dtype, const std::vector<double>& values) {
  Tensor row(dtype, {1, std::ssize(values)});
  visit_dtype(dtype, [&]<class T>(T) { std::ranges::transform(values, row.data<T>(), convert<T, double>); });
  return row;
}

void check_growth(std::string_view verb, Size size) {
  require(int64_t{size.width} * size.height <= Picture::max_pixels,
          "the model's settings would {} the picture to {}x{} pixels, and the limit is {} in all", verb,
          size.width, size.height, Picture::max_pixels);
}

void check_padding(Size size, Size larger) {
  require(larger.width >= size.width && larger.height >= size.height,
          "a picture of {}x{} pixels cannot be padded to {}x{}", size.width, size.height, larger.width,
          larger.height);
  check_growth("pad", larger);
}

/// Cuts `size` out of `pixels`, or frames them to it. Returns where their corner has gone.
Point reframe(Image& pixels, Size size, const Recipe::Reshaping& step) {
  const Size old = pixels.size();
  const Point corner =
      step.is_centred ? Point{(size.width - old.width) / 2, (size.height - old.height) / 2} : Point{};
  if (step.grey) {
    check_padding(old, size);
    pixels = placed(pixels, corner, size, *step.grey);
  } else {
    require(size.width <= old.width && size.height <= old.height,
            "{}x{} pixels cannot be cut from a picture of {}x{}", size.width, size.height, old.width,
            old.height);
    pixels = pixels.part({-corner.x, -corner.y}, size);
  }
  return corner;
}

Tensor padded(const Tensor& planes, Point corner, Size size, const Recipe::Padding& step) {
  Tensor result = uninitialized_tensor(DType::f32, {1, channels, size.height, size.width});
  const int64_t plane = int64_t{size.height} * size.width;
  for (int c = 0; c < channels; ++c) {
    std::fill_n(result.data<float>() + c * plane, plane, static_cast<float>(step.fill[c]));
  }
  copy_elements(planes,
                result.strided(planes.shape(), result.strides(), int64_t{corner.y} * size.width + corner.x));
  return result;
}

}  // namespace

Preparation::Preparation(Recipe recipe, std::vector<Port> inputs)
    : recipe_(std::move(recipe)), inputs_(std::move(inputs)) {
  for (const Port& port : inputs_) {
    require<ModelError>(
        is_picture(port) || !size_facts(port, {}, {}).empty(),
        "the model's input \"{}\", {}{}, is neither a picture, float32[?,3,?,?], nor its size", port.name,
        port.dtype, port.shape);
  }
  const auto pictures = std::ranges::count_if(inputs_, is_picture);
  require<ModelError>(pictures == 1, "the model takes {} pictures, not one", pictures);
  // A model that was exported for one size may have no step that says so.
  if (!recipe_.reshapings.empty() || !recipe_.paddings.empty()) return;
  if (const std::optional<Size> size = declared_size(inputs_)) {
    recipe_.reshapings.push_back({[=](Size) { return *size; }, Interpolation::linear});
  }
}

Preparation Preparation::for_imagenet(std::vector<Port> inputs) {
  const Size size = declared_size(inputs).value_or(Size{224, 224});
  if (size.width != size.height) return {{.normalization = {}}, std::move(inputs)};
  const std::string steps = text(
      "PreProcess: {{transform_ops: [ResizeImage: {{resize_short: {}}}, CropImage: {{size: {}}}, "
      "NormalizeImage: ~]}}",
      size.width * 256 / 224, size.width);
  return {read_recipe(Settings(Yaml::parse(steps))), std::move(inputs)};
}

Prepared Preparation::apply(const Image& image, ThreadPool* pool) const {
  Prepared result;
  Image pixels = image;
  // A bilinear resize at the end is left to `to_planes`, which does it on the way.
  Size size = image.size();
  double factor = 0;
  for (const Recipe::Reshaping& step : recipe_.reshapings) {
    const Size old = pixels.size();
    size = step.size(old);
    factor = step.factor ? step.factor(old) : 0;
    if (!step.how) {
      const Point corner = reframe(pixels, size, step);
      result.offset = result.offset + Vector{1. * corner.x, 1. * corner.y};
      continue;
    }
    check_growth("resize", size);
    const Vector scale = factor != 0 ? Vector{factor, factor}
                                     : Vector{1. * size.width / old.width, 1. * size.height / old.height};
    result.scale = {result.scale.x * scale.x, result.scale.y * scale.y};
    result.offset = {result.offset.x * scale.x, result.offset.y * scale.y};
    const bool is_left = step.how == Interpolation::linear && &step == &recipe_.reshapings.back();
    if (!is_left) pixels = resized(pixels, size, *step.how, pool, factor);
  }
  result.filled = size;
  Tensor planes =
      to_planes(pixels, size, size.width, recipe_.normalization, pool, size == pixels.size() ? 0 : factor);
  for (const Recipe::Padding& step : recipe_.paddings) {
    const Size larger = step.size(size);
    check_padding(size, larger);
    const Point corner = step.is_centred
                             ? Point{larger.width / 2 - size.width / 2, larger.height / 2 - size.height / 2}
                             : Point{};
    if (larger != size) planes = padded(planes, corner, larger, step);
    result.corner = {result.corner.x + corner.x, result.corner.y + corner.y};
    size = larger;
  }
  result.padded = size;
  for (const Port& port : inputs_) {
    result.inputs.push_back(
        {port.name, is_picture(port) ? planes : row_of(port.dtype, size_facts(port, image.size(), result))});
  }
  return result;
}

}  // namespace sampan::vision
