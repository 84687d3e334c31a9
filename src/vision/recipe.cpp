#include "vision/recipe.h"

#include <algorithm>
#include <cmath>

#include "core/elements.h"

namespace sampan::vision {
namespace {

using Triple = std::array<double, channels>;
constexpr size_t max_steps = 64;

/// A recipe while its steps are read.
struct Draft : Recipe {
  const Settings& settings;
  bool is_normalized = false;

  /// PaddleX, whose files name their model, has other defaults than the toolkits that it wraps.
  bool is_paddlex() const { return !settings.model_name().empty(); }

  void reshape(SizeRule size, std::optional<Interpolation> how) {
    require<UnsupportedError>(paddings.empty(), "it cannot follow padding");
    reshapings.push_back({std::move(size), how});
  }

  /// Resizing commutes with this but for rounding, so it may come at any place.
  void normalize(double scale, const Triple& mean, const Triple& deviation) {
    require<UnsupportedError>(!std::exchange(is_normalized, true), "the picture is normalized already");
    normalization = {normalization.format, scale, mean, deviation};
    check(normalization);
    for (Padding& padding : paddings) {
      for (int c = 0; c < channels; ++c) padding.fill[c] = (padding.fill[c] * scale - mean[c]) / deviation[c];
    }
  }

  void swap_colours() {
    normalization.format = normalization.format == PixelFormat::rgb ? PixelFormat::bgr : PixelFormat::rgb;
    std::ranges::reverse(normalization.mean);
    std::ranges::reverse(normalization.deviation);
    for (Padding& padding : paddings) std::ranges::reverse(padding.fill);
  }
};

/// A list of three numbers, or one for all.
Triple triple(const Yaml& value, const Triple& fallback) {
  if (value.is_null()) return fallback;
  if (!value.is_list() || value.items().size() == 1) {
    const double all = (value.is_list() ? value.items()[0] : value).number(0);
    return {all, all, all};
  }
  const std::vector<double> numbers = value.numbers({0, 0, 0});
  return {numbers[0], numbers[1], numbers[2]};
}

Yaml needed(const Yaml& arguments, std::string_view key) {
  require<ModelError>(!arguments[key].is_null(), "{} is missing", key);
  return arguments[key];
}

int side(const Yaml& value) { return checked_size(value.number(0), value.number(0)).width; }

/// [width, height], or one number for both.
Size sides(const Yaml& value) {
  if (!value.is_list()) return {side(value), side(value)};
  const std::vector<double> numbers = value.numbers({0, 0});
  return checked_size(numbers[0], numbers[1]);
}

Size transposed(Size size) { return {size.height, size.width}; }
double shorter(Size size) { return std::min(size.width, size.height); }
double longer(Size size) { return std::max(size.width, size.height); }

/// Halves go to the even side, as in Python.
Size scaled(Size size, double factor) {
  const auto one = [&](int side) { return std::max(1, convert<int>(std::nearbyint(side * factor))); };
  return {one(size.width), one(size.height)};
}

Size rounded_up(Size size, int multiple) {
  return {static_cast<int>(round_up(size.width, multiple)),
          static_cast<int>(round_up(size.height, multiple))};
}

SizeRule exactly(Size target) {
  return [=](Size) { return target; };
}

/// The shorter side reaches `least`, unless the longer would pass `most`. Either may be infinite.
SizeRule fitting(double least, double most) {
  return [=](Size size) { return scaled(size, std::min(least / shorter(size), most / longer(size))); };
}

/// From OpenCV's number or a name.
Interpolation interpolation(std::string_view given, std::string_view backend = "cv2") {
  using enum Interpolation;
  struct Name {
    std::string_view number, word;
    Interpolation in_opencv;
    std::optional<Interpolation> in_pillow{};
  };
  constexpr Name names[] = {{"0", "nearest", nearest},
                            {"1", "linear", linear, pillow_linear},
                            {"1", "bilinear", linear, pillow_linear},
                            {"2", "cubic", cubic, pillow_cubic},
                            {"2", "bicubic", cubic, pillow_cubic},
                            {"3", "area", area},
                            {"4", "lanczos", lanczos},
                            {"4", "lanczos4", lanczos}};
  std::string lower(given);
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
  for (const Name& name : names) {
    if (lower != name.number && lower != name.word) continue;
    if (backend == "cv2") return name.in_opencv;
    if (backend == "pil" && name.in_pillow) return *name.in_pillow;
  }
  fail<UnsupportedError>("the interpolation {} of {} is not supported", given, backend);
}

struct Step {
  std::string_view name;
  /// Null if the step changes nothing here: it is about training, or makes planes, as is always done.
  void (*read)(Draft& draft, const Yaml& arguments) = nullptr;
};

constexpr Normalization imagenet;
constexpr Triple halves{0.5, 0.5, 0.5};

void read_text_detector_size(Draft& draft, const Yaml& in) {
  if (in["image_shape"])
    return draft.reshape(exactly(transposed(sides(in["image_shape"]))), Interpolation::linear);
  const bool is_most = in["resize_long"] || in["limit_type"].string("min") == "max";
  const double limit = in["resize_long"].number(in["limit_side_len"].number(736));
  const int whole = checked_size(limit, limit).width;
  const auto rule = [=](Size size) {
    const double factor = is_most ? std::min(1., whole / longer(size)) : std::max(1., whole / shorter(size));
    const Size blocks =
        scaled({convert<int>(size.width * factor), convert<int>(size.height * factor)}, 1. / 32);
    return Size{convert<int>(32. * blocks.width), convert<int>(32. * blocks.height)};
  };
  draft.reshape(rule, Interpolation::linear);
}

void read_text_line_size(Draft& draft, const Yaml& in) {
  const std::vector<double> shape = in["image_shape"].numbers({3, 48, 320});
  const Size slot = checked_size(shape[2], shape[1]);
  const auto rule = [=](Size size) {
    const double width = std::ceil(slot.height * (static_cast<double>(size.width) / size.height));
    return Size{static_cast<int>(std::min<double>(slot.width, width)), slot.height};
  };
  draft.reshape(rule, Interpolation::linear);
  draft.normalize(1. / 255, halves, halves);
  draft.paddings.push_back({exactly(slot)});
}

/// The steps of PaddleClas and PaddleOCR.
constexpr Step transform_ops[] = {
    {"DecodeImage",
     [](Draft& draft, const Yaml& in) {
       draft.normalization.format = in["to_rgb"].boolean(true) ? draft.settings.colours() : PixelFormat::bgr;
     }},
    {"ResizeImage",
     [](Draft& draft, const Yaml& in) {
       draft.reshape(in["resize_short"].is_null() ? exactly(sides(needed(in, "size")))
                                                  : fitting(side(in["resize_short"]), HUGE_VAL),
                     interpolation(in["interpolation"].string("linear"), in["backend"].string("cv2")));
     }},
    {"CropImage",
     [](Draft& draft, const Yaml& in) { draft.reshape(exactly(sides(needed(in, "size"))), {}); }},
    {"NormalizeImage",
     [](Draft& draft, const Yaml& in) {
       draft.normalize(in["scale"].number(imagenet.scale), triple(in["mean"], imagenet.mean),
                       triple(in["std"], imagenet.deviation));
     }},
    {"ResizeTableImage",
     [](Draft& draft, const Yaml& in) {
       draft.reshape(fitting(HUGE_VAL, side(needed(in, "max_len"))), Interpolation::linear);
     }},
    {"PaddingTableImage",
     [](Draft& draft, const Yaml& in) {
       draft.paddings.push_back({exactly(transposed(sides(needed(in, "size"))))});
     }},
    {"DetResizeForTest", read_text_detector_size},
    {"RecResizeImg", read_text_line_size},
    {"ToCHWImage"},
    {"KeepKeys"},
    {"DetLabelEncode"},
    {"CTCLabelEncode"},
    {"MultiLabelEncode"},
    {"TableLabelEncode"},
    {"TableBoxEncode"},
};

void read_detection_size(Draft& draft, const Yaml& in) {
  const Size target = transposed(sides(needed(in, "target_size")));
  SizeRule rule = exactly(target);
  // Before version 2, a `max_size` other than 0 took the place of `keep_ratio`.
  if (in["max_size"].number(0) != 0) rule = fitting(shorter(target), side(in["max_size"]));
  if (!in["max_size"] && in["keep_ratio"].boolean(!draft.is_paddlex()))
    rule = fitting(shorter(target), longer(target));
  draft.reshape(rule, interpolation(in["interp"].string(draft.is_paddlex() ? "cubic" : "linear")));
}

void read_detection_normalization(Draft& draft, const Yaml& in) {
  const double scale = in["is_scale"].boolean(true) ? 1. / 255 : 1;
  const std::string_view kind = in["norm_type"].string("mean_std");
  if (kind == "none") return draft.normalize(scale, {0, 0, 0}, {1, 1, 1});
  require<UnsupportedError>(kind == "mean_std", "the norm_type {} is not supported", kind);
  draft.normalize(scale, triple(in["mean"], imagenet.mean), triple(in["std"], imagenet.deviation));
}

/// CenterNet's step. With `keep_res` it warps nothing: the picture goes, in BGR, into the middle of a black
/// canvas.
void read_centering(Draft& draft, const Yaml& in) {
  require<UnsupportedError>(in["keep_res"].boolean(draft.is_paddlex()), "only keep_res: true is supported");
  const int mask = in["pad"].is_null() ? 31 : side(in["pad"]);
  draft.swap_colours();
  draft.paddings.push_back({.size =
                                [=](Size size) {
                                  return Size{(size.width | mask) + 1, (size.height | mask) + 1};
                                },
                            .is_centred = true});
}

/// The steps of PaddleDetection.
constexpr Step detection_steps[] = {
    {"WarpAffine", read_centering},
    {"Resize", read_detection_size},
    {"NormalizeImage", read_detection_normalization},
    {"Normalize", read_detection_normalization},
    {"Permute",
     [](Draft& draft, const Yaml& in) {
       if (in["to_bgr"].boolean(false)) draft.swap_colours();
     }},
    {"Pad",
     [](Draft& draft, const Yaml& in) {
       draft.paddings.push_back(
           {exactly(transposed(sides(needed(in, "size")))), triple(in["fill_value"], {114, 114, 114})});
     }},
    {"PadStride",
     [](Draft& draft, const Yaml& in) {
       if (in["stride"].number(0) <= 0) return;
       draft.paddings.push_back(
           {[stride = side(in["stride"])](Size size) { return rounded_up(size, stride); }});
     }},
};

void read_segmentation_size(Draft& draft, const Yaml& in) {
  if (!in["target_size"].is_list() && in["target_size"].number(0) == -1) return;
  const bool is_paddlex = draft.is_paddlex();
  const Size target = sides(needed(in, "target_size"));
  const SizeRule rule =
      in["keep_ratio"].boolean(is_paddlex) ? fitting(shorter(target), longer(target)) : exactly(target);
  const int multiple = in["size_divisor"].is_null() ? (is_paddlex ? 32 : 1) : side(in["size_divisor"]);
  draft.reshape([=](Size size) { return rounded_up(rule(size), multiple); },
                interpolation(in["interp"].string("linear")));
}

/// Brings one side, the longer or the shorter, within limits. Either limit may be absent.
void limit_side(Draft& draft, double (*measure)(Size), const Yaml& lower, const Yaml& upper) {
  const double least = lower.is_null() ? 0 : side(lower), most = upper.is_null() ? HUGE_VAL : side(upper);
  const auto rule = [=](Size size) {
    return scaled(size, std::min(most, std::max(least, measure(size))) / measure(size));
  };
  draft.reshape(rule, Interpolation::linear);
}

/// The steps of PaddleSeg.
constexpr Step segmentation_steps[] = {
    {"LoadImages",
     [](Draft& draft, const Yaml& in) {
       if (!in["to_rgb"].boolean(true)) draft.swap_colours();
     }},
    {"Resize", read_segmentation_size},
    {"ResizeByLong",
     [](Draft& draft, const Yaml& in) {
       draft.reshape(fitting(HUGE_VAL, side(needed(in, "long_size"))), Interpolation::linear);
     }},
    {"ResizeByShort",
     [](Draft& draft, const Yaml& in) {
       draft.reshape(fitting(side(needed(in, "short_size")), std::max(1., in["max_size"].number(HUGE_VAL))),
                     Interpolation::linear);
     }},
    {"LimitLong",
     [](Draft& draft, const Yaml& in) { limit_side(draft, longer, in["min_long"], in["max_long"]); }},
    {"LimitShort",
     [](Draft& draft, const Yaml& in) { limit_side(draft, shorter, in["min_short"], in["max_short"]); }},
    {"ResizeToIntMult",
     [](Draft& draft, const Yaml& in) {
       const int multiple = in["mult_int"].is_null() ? 32 : side(in["mult_int"]);
       const auto down = [=](int length) { return std::max(1, length / multiple) * multiple; };
       draft.reshape(
           [=](Size size) {
             return Size{down(size.width), down(size.height)};
           },
           Interpolation::linear);
     }},
    {"Padding",
     [](Draft& draft, const Yaml& in) {
       Triple fill = triple(in["im_padding_value"], {127.5, 127.5, 127.5});
       // Until it is normalized, the picture is in bytes.
       for (double& value : fill) value = draft.is_normalized ? value : std::nearbyint(value);
       draft.paddings.push_back({exactly(sides(needed(in, "target_size"))), fill});
     }},
    {"Normalize",
     [](Draft& draft, const Yaml& in) {
       draft.normalize(1. / 255, triple(in["mean"], halves), triple(in["std"], halves));
     }},
};

}  // namespace

Recipe read_recipe(const Settings& settings) {
  Yaml list = settings["PreProcess"]["transform_ops"];
  std::span<const Step> steps = transform_ops;
  // The other two lists have a step's name among its arguments.
  const bool is_keyed = static_cast<bool>(list);
  if (!list) std::tie(list, steps) = std::pair(settings["Preprocess"], std::span(detection_steps));
  if (!list)
    std::tie(list, steps) = std::pair(settings["Deploy"]["transforms"], std::span(segmentation_steps));
  require<ModelError>(
      static_cast<bool>(list),
      "it lists no preprocessing (PreProcess.transform_ops, Preprocess or Deploy.transforms)");
  require<ModelError>(list.items().size() <= max_steps, "it lists more than {} steps", max_steps);

  Draft draft{{}, settings};
  std::string unknown;
  for (const Yaml& item : list.items()) {
    require<ModelError>(is_keyed ? item.keys().size() == 1 : !item["type"].is_null(),
                        "each step of preprocessing must have one name");
    const std::string_view name = is_keyed ? item.keys()[0] : item["type"].string();
    const auto step = std::ranges::find(steps, name, &Step::name);
    if (step == steps.end()) unknown += text(unknown.empty() ? "{}" : ", {}", name);
    if (step == steps.end() || step->read == nullptr) continue;
    try {
      step->read(draft, is_keyed ? item[name] : item);
    } catch (...) {
      rethrow_at(name, Phase::load);
    }
  }
  require<UnsupportedError>(unknown.empty(), "these steps of preprocessing are not supported: {}", unknown);
  return draft;
}

}  // namespace sampan::vision
