#include "vision/recipe_steps.h"

#include <algorithm>
#include <cmath>

#include "core/elements.h"

namespace sampan::vision {
namespace {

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

int side(const Yaml& value, int fallback = 0) {
  return checked_size(value.number(fallback), value.number(fallback)).width;
}

/// [width, height], or one number for both.
Size sides(const Yaml& value, int fallback = 0) {
  if (!value.is_list()) return {side(value, fallback), side(value, fallback)};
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

constexpr Normalization imagenet;
constexpr Triple halves{0.5, 0.5, 0.5};

void read_text_detector_size(Draft& draft, const Yaml& in) {
  if (in["image_shape"]) {
    draft.reshape(exactly(transposed(sides(in["image_shape"]))), Interpolation::linear);
    return;
  }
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

void read_table_size(Draft& draft, const Yaml& in) {
  const int most = side(needed(in, "max_len"));
  // PaddleX rounds the sides, where PaddleOCR 2 cut their fractions off.
  const auto cut = [=](Size size) {
    const auto one = [&](int side) { return std::max(1, static_cast<int>(side * (most / longer(size)))); };
    return Size{one(size.width), one(size.height)};
  };
  draft.reshape(draft.is_paddlex() ? fitting(HUGE_VAL, most) : cut, Interpolation::linear);
}

constexpr Step of_classification[] = {
    {"DecodeImage",
     [](Draft& draft, const Yaml& in) {
       draft.normalization.format = in["to_rgb"].boolean(true) ? draft.settings.colours() : PixelFormat::bgr;
     }},
    {"ResizeImage",
     [](Draft& draft, const Yaml& in) {
       draft.reshape(in["resize_short"].number(0) <= 0 ? exactly(sides(needed(in, "size")))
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
    {"ResizeTableImage", read_table_size},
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
  const Interpolation how = interpolation(in["interp"].string(draft.is_paddlex() ? "cubic" : "linear"));
  // Before version 2, a `max_size` other than 0 took the place of `keep_ratio`.
  const bool has_most = in["max_size"].number(0) != 0;
  const bool keeps_ratio = has_most || (!in["max_size"] && in["keep_ratio"].boolean(!draft.is_paddlex()));
  const double least = shorter(target), most = has_most ? side(in["max_size"]) : longer(target);
  Recipe::Reshaping& step = draft.reshape(keeps_ratio ? fitting(least, most) : exactly(target), how);
  if (!keeps_ratio || draft.is_paddlex()) return;
  // PaddleX stretches each side to whole pixels, but PaddleDetection keeps the very ratio.
  const auto factor = [=](Size size) {
    const double full = least / shorter(size);
    return std::nearbyint(full * longer(size)) > most ? most / longer(size) : full;
  };
  step.size = [=](Size size) { return scaled(size, factor(size)); };
  step.factor = factor;
}

void read_letterbox(Draft& draft, const Yaml& in) {
  const Size box = transposed(sides(needed(in, "target_size")));
  const auto rule = [=](Size size) {
    return scaled(size, std::min(1. * box.width / size.width, 1. * box.height / size.height));
  };
  draft.reshape(rule, Interpolation::area);
  draft.frame({exactly(box), {128, 128, 128}, true});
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
  const int mask = side(in["pad"], 31);
  draft.swap_colours();
  draft.paddings.push_back({.size =
                                [=](Size size) {
                                  return Size{(size.width | mask) + 1, (size.height | mask) + 1};
                                },
                            .is_centred = true});
}

constexpr Step of_detection[] = {
    {"WarpAffine", read_centering},
    {"Resize", read_detection_size},
    {"LetterBoxResize", read_letterbox},
    {"NormalizeImage", read_detection_normalization},
    {"Normalize", read_detection_normalization},
    {"Permute",
     [](Draft& draft, const Yaml& in) {
       if (in["to_bgr"].boolean(false)) draft.swap_colours();
     }},
    {"Pad",
     [](Draft& draft, const Yaml& in) {
       const double grey = draft.is_paddlex() ? 127.5 : 114;
       draft.paddings.push_back(
           {exactly(transposed(sides(needed(in, "size")))), triple(in["fill_value"], {grey, grey, grey})});
     }},
    {"PadStride",
     [](Draft& draft, const Yaml& in) {
       if (in["stride"].number(draft.is_paddlex() ? 32 : 0) <= 0) return;
       draft.paddings.push_back(
           {[stride = side(in["stride"], 32)](Size size) { return rounded_up(size, stride); }});
     }},
};

void read_segmentation_size(Draft& draft, const Yaml& in) {
  const bool is_paddlex = draft.is_paddlex();
  const Yaml given = in["target_size"];
  if ((given.is_list() ? given.numbers({0, 0})[0] : given.number(is_paddlex ? -1 : 0)) == -1) return;
  const Size target = sides(given, 512);
  const SizeRule rule =
      in["keep_ratio"].boolean(is_paddlex) ? fitting(shorter(target), longer(target)) : exactly(target);
  const int multiple = side(in["size_divisor"], is_paddlex && !in["size_divisor"] ? 32 : 1);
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

void read_short_side(Draft& draft, const Yaml& in) {
  const double wanted = side(needed(in, "short_size")), most = in["max_size"].number(HUGE_VAL);
  require<ModelError>(most >= 1, "max_size must be 1 or more, not {}", most);
  const auto rule = [=](Size size) {
    const bool is_too_long = wanted / shorter(size) * longer(size) > most;
    const double least = is_too_long ? std::floor(most / longer(size) * shorter(size)) : wanted;
    // A thin strip would have no whole pixel.
    return scaled(size, least >= 1 ? least / shorter(size) : most / longer(size));
  };
  draft.reshape(rule, Interpolation::linear);
}

Triple padding_value(const Yaml& in) { return triple(in["im_padding_value"], {127.5, 127.5, 127.5}); }

void read_padding_to_ratio(Draft& draft, const Yaml& in) {
  const double ratio = in["aspect_ratio"].number(1);
  require<ModelError>(ratio > 0, "aspect_ratio must be above 0, not {}", ratio);
  const auto rule = [=](Size size) {
    return Size{std::max(size.width, convert<int>(size.height * ratio)),
                std::max(size.height, convert<int>(size.width / ratio))};
  };
  draft.paddings.push_back({rule, padding_value(in)});
}

/// The picture goes into the middle of a square, and that is resized.
void read_squaring(Draft& draft, const Yaml& in) {
  const auto square = [](Size size) {
    return Size{static_cast<int>(longer(size)), static_cast<int>(longer(size))};
  };
  Triple fill = padding_value(in);
  for (double& value : fill) value = std::trunc(value);
  draft.frame({square, fill, true});
  draft.reshape(exactly(sides(in["target_size"], 512)), Interpolation::cubic);
}

constexpr Step of_segmentation[] = {
    {"LoadImages",
     [](Draft& draft, const Yaml& in) {
       if (!in["to_rgb"].boolean(true)) draft.swap_colours();
     }},
    {"Resize", read_segmentation_size},
    {"ResizeByLong",
     [](Draft& draft, const Yaml& in) {
       draft.reshape(fitting(HUGE_VAL, side(needed(in, "long_size"))), Interpolation::linear);
     }},
    {"ResizeByShort", read_short_side},
    {"LimitLong",
     [](Draft& draft, const Yaml& in) { limit_side(draft, longer, in["min_long"], in["max_long"]); }},
    {"LimitShort",
     [](Draft& draft, const Yaml& in) { limit_side(draft, shorter, in["min_short"], in["max_short"]); }},
    {"ResizeToIntMult",
     [](Draft& draft, const Yaml& in) {
       const int multiple = side(in["mult_int"], 32);
       const auto down = [=](int length) { return std::max(1, length / multiple) * multiple; };
       draft.reshape(
           [=](Size size) {
             return Size{down(size.width), down(size.height)};
           },
           Interpolation::linear);
     }},
    {"Padding",
     [](Draft& draft, const Yaml& in) {
       draft.paddings.push_back({exactly(sides(needed(in, "target_size"))), padding_value(in)});
     }},
    {"PaddingByAspectRatio", read_padding_to_ratio},
    {"ScalePadding", read_squaring},
    {"Normalize",
     [](Draft& draft, const Yaml& in) {
       draft.normalize(1. / 255, triple(in["mean"], halves), triple(in["std"], halves));
     }},
};

}  // namespace

std::span<const Step> classification_steps() { return of_classification; }
std::span<const Step> detection_steps() { return of_detection; }
std::span<const Step> segmentation_steps() { return of_segmentation; }

}  // namespace sampan::vision
