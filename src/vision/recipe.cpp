#include "vision/recipe.h"

#include <algorithm>
#include <cmath>

#include "core/elements.h"
#include "vision/recipe_steps.h"

namespace sampan::vision {
namespace {

constexpr size_t max_steps = 64;

std::string lower_case(std::string_view given) {
  std::string lower(given);
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
  return lower;
}

}  // namespace

Recipe::Reshaping& Draft::reshape(SizeRule size, std::optional<Interpolation> how) {
  for (const Padding& padding : std::exchange(paddings, {})) {
    require<UnsupportedError>(!padding.is_centred, "it cannot follow padding on all sides");
    frame(padding);
  }
  return reshapings.emplace_back(Reshaping{std::move(size), how});
}

void Draft::frame(const Padding& padding) {
  const auto& [size, fill, is_centred] = padding;
  const bool is_grey = fill[0] == fill[1] && fill[1] == fill[2] && fill[0] >= 0 && fill[0] <= 255;
  require<UnsupportedError>(is_grey && !is_normalized,
                            "padding that is resized or centred must be grey, and come before normalizing");
  Reshaping& step = reshape(size, {});
  step.grey = static_cast<uint8_t>(std::lrint(fill[0]));
  step.is_centred = is_centred;
}

void Draft::normalize(double scale, const Triple& mean, const Triple& deviation) {
  require<UnsupportedError>(!std::exchange(is_normalized, true), "the picture is normalized already");
  normalization = {normalization.format, scale, mean, deviation};
  check(normalization);
  for (Padding& padding : paddings) {
    for (int c = 0; c < channels; ++c) padding.fill[c] = (padding.fill[c] * scale - mean[c]) / deviation[c];
  }
}

void Draft::swap_colours() {
  normalization.format = normalization.format == PixelFormat::rgb ? PixelFormat::bgr : PixelFormat::rgb;
  std::ranges::reverse(normalization.mean);
  std::ranges::reverse(normalization.deviation);
  for (Padding& padding : paddings) std::ranges::reverse(padding.fill);
}

Interpolation interpolation(std::string_view given, std::string_view backend) {
  using enum Interpolation;
  struct Name {
    Interpolation how;
    std::string_view number, word, other_word{};
  };
  static constexpr Name names[] = {{nearest, "0", "nearest"},
                                   {linear, "1", "linear", "bilinear"},
                                   {cubic, "2", "cubic", "bicubic"},
                                   {area, "3", "area"},
                                   {lanczos, "4", "lanczos", "lanczos4"},
                                   {pillow_nearest, "0", "nearest"},
                                   {pillow_lanczos, "1", "lanczos", "lanczos4"},
                                   {pillow_linear, "2", "linear", "bilinear"},
                                   {pillow_cubic, "3", "cubic", "bicubic"},
                                   {pillow_box, "4", "box"},
                                   {pillow_hamming, "5", "hamming"}};
  const std::string word = lower_case(given), library = lower_case(backend);
  for (const Name& name : names) {
    const bool matches = word == name.number || word == name.word || word == name.other_word;
    if (matches && library == (name.how >= pillow_nearest ? "pil" : "cv2")) return name.how;
  }
  fail<UnsupportedError>("the interpolation {} of {} is not supported", given, backend);
}

Recipe read_recipe(const Settings& settings) {
  Yaml list = settings["PreProcess"]["transform_ops"];
  std::span<const Step> steps = classification_steps();
  // The other two lists have a step's name among its arguments.
  const bool is_keyed = static_cast<bool>(list);
  if (!list) std::tie(list, steps) = std::pair(settings["Preprocess"], detection_steps());
  if (!list) std::tie(list, steps) = std::pair(settings["Deploy"]["transforms"], segmentation_steps());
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
