#include <algorithm>
#include <cmath>
#include <limits>

#include "core/elements.h"
#include "vision/tasks/layout.h"
#include "vision/tasks/task_model.h"

namespace sampan {
namespace {

using vision::Found;
using vision::Nesting;
using vision::Vector;

/// What a model's boxes are measured in.
enum class Unit : uint8_t { picture_pixels, input_pixels, input_sides };

/// A negative limit is none.
int limit(const vision::Yaml& value, int fallback) {
  const int number = convert<int>(value.number(fallback));
  return number < 0 ? std::numeric_limits<int>::max() : number;
}

vision::BoxRule read_rule(const vision::Settings& settings) {
  vision::BoxRule rule;
  const vision::Yaml nms = settings["NMS"], strides = settings["fpn_stride"];
  rule.overlap = static_cast<float>(nms["nms_threshold"].number(rule.overlap));
  rule.per_class = limit(nms["nms_top_k"], rule.per_class);
  rule.per_picture = limit(nms["keep_top_k"], rule.per_picture);
  if (strides) rule.strides = strides.numbers(std::vector<double>(strides.items().size()));
  require<ModelError>(std::ranges::all_of(rule.strides, [](double stride) { return stride >= 1; }),
                      "each fpn_stride must be 1 or more");
  return rule;
}

/// Applies `change` to each coordinate.
void change_places(std::vector<Found>& found, FunctionRef<float(float place, bool is_x)> change) {
  const auto apply = [&](std::span<float> places) {
    for (size_t i = 0; i < places.size(); ++i) places[i] = change(places[i], i % 2 == 0);
  };
  for (Found& one : found) {
    apply(one.box);
    if (one.corners) apply(*one.corners);
  }
}

vision::Quad rounded(const std::array<float, 8>& places) {
  vision::Quad corners;
  for (size_t i = 0; i < corners.size(); ++i) {
    corners[i] = {convert<int>(std::round(places[2 * i])), convert<int>(std::round(places[2 * i + 1]))};
  }
  return corners;
}

Nesting read_nesting(const vision::Yaml& value) {
  const std::string_view mode = value.string("union");
  require<ModelError>(mode == "union" || mode == "large" || mode == "small",
                      "layout_merge_bboxes_mode is {}, not union, large or small", mode);
  return mode == "union" ? Nesting::both : mode == "large" ? Nesting::outer : Nesting::inner;
}

Vector read_growth(const vision::Yaml& value) {
  const std::vector<double> ratios =
      value.is_list() ? value.numbers({1, 1}) : std::vector(2, value.number(1));
  require<ModelError>(ratios[0] > 0 && ratios[1] > 0, "each layout_unclip_ratio must be above 0");
  return {ratios[0], ratios[1]};
}

/// Multiplies a level box's width and height, about its centre.
void grow(Found& found, Vector growth) {
  for (int axis = 0; axis < 2 && !found.corners; ++axis) {
    const double factor = axis == 0 ? growth.x : growth.y;
    if (factor == 1) continue;
    const auto margin = static_cast<float>((found.box[axis + 2] - found.box[axis]) * (factor - 1) / 2);
    found.box[axis] -= margin;
    found.box[axis + 2] += margin;
  }
}

/// How a model's outputs become detections.
struct Decoding {
  vision::BoxForm form{};
  vision::BoxRule rule{};
  Unit unit = Unit::picture_pixels;
  vision::PerClass<float> threshold{0.5f};
  int top = std::numeric_limits<int>::max();
  bool drops_duplicates = false;
  vision::PerClass<Nesting> nesting{};
  vision::PerClass<Vector> growth{{1, 1}};
  /// PaddleX has further steps for these models, which their settings do not list.
  bool is_doclayout_v2_or_v3 = false;
};

}  // namespace

struct Detector::State : vision::TaskModel, Decoding {
  /// Those above their thresholds, the best first, in the picture's pixels.
  std::vector<Found> propose(const vision::Image& image, const RunOptions& options) const;
  std::vector<Detection> find(const Picture& picture, const RunOptions& options, bool is_layout) const;
};

Detector Detector::load(const Task& task, const Options& options) {
  Decoding decoding;
  bool is_ssd = false, is_picodet = false;
  vision::TaskFiles files(task, "a detector", [&](const vision::Settings& settings) {
    require<UnsupportedError>(settings["tracker"].is_null(),
                              "a model for tracking is not a task here; run it as a plain model");
    decoding.rule = read_rule(settings);
    decoding.threshold.update(settings["draw_threshold"], vision::read_threshold);
    decoding.drops_duplicates = settings["layout_nms"].boolean(false);
    decoding.nesting.update(settings["layout_merge_bboxes_mode"], read_nesting);
    decoding.growth.update(settings["layout_unclip_ratio"], read_growth);
    const std::string_view name = settings.model_name(), architecture = settings["arch"].string();
    decoding.is_doclayout_v2_or_v3 = name == "PP-DocLayoutV2" || name == "PP-DocLayoutV3";
    is_ssd = architecture == "SSD" || architecture == "Face";
    is_picodet = static_cast<bool>(settings["fpn_stride"]);
    return listed_labels(settings["label_list"]);
  });
  const std::optional<vision::BoxForm> form = vision::box_form(files.outputs);
  if (!form) files.refuse_outputs();
  files.require_settings("infer_cfg.yml");
  decoding.form = *form;
  // A model that is told of the picture's size scales its own boxes, but PicoDet only as it suppresses them.
  const bool scales = files.network.inputs.size() > 1 &&
                      (form == vision::BoxForm::rows || (form == vision::BoxForm::candidates && !is_picodet));
  if (!scales) decoding.unit = is_ssd ? Unit::input_sides : Unit::input_pixels;
  if (task.threshold) decoding.threshold = {*task.threshold};
  decoding.top = task.top.value_or(decoding.top);
  return Detector(std::make_shared<const State>(State{{std::move(files), options}, std::move(decoding)}));
}

std::vector<Found> Detector::State::propose(const vision::Image& image, const RunOptions& options) const {
  const vision::Prepared prepared = preparation.apply(image, &model.pool());
  std::vector<Found> found =
      decode_boxes(form, model.run(prepared.inputs, options), prepared.padded, rule, threshold);
  change_places(found, [&](float place, bool is_x) {
    const double scale = is_x ? prepared.scale.x : prepared.scale.y;
    const double offset = is_x ? prepared.offset.x : prepared.offset.y;
    if (unit == Unit::picture_pixels) return static_cast<float>(place - offset / scale);
    const double side = unit == Unit::input_pixels ? 1
                        : is_x                     ? prepared.padded.width
                                                   : prepared.padded.height;
    return static_cast<float>((place * side - (is_x ? prepared.corner.x : prepared.corner.y) - offset) /
                              scale);
  });
  return found;
}

std::vector<Detection> Detector::State::find(const Picture& picture, const RunOptions& options,
                                             bool is_layout) const {
  const vision::Image image(picture);
  std::vector<Found> found = propose(image, options);
  if (is_doclayout_v2_or_v3) change_places(found, [](float place, bool) { return std::nearbyint(place); });
  // As in PaddleX, overlaps count the parts outside the picture.
  if (is_layout || drops_duplicates) drop_duplicates(found);
  drop_whole_page(found, labels, image.size());
  drop_nested(found, labels, nesting);
  for (Found& one : found) grow(one, growth[one.class_id]);
  change_places(found, [&](float place, bool is_x) {
    return std::clamp(place, 0.f, static_cast<float>(is_x ? picture.width : picture.height));
  });
  if (is_doclayout_v2_or_v3) change_places(found, [](float place, bool) { return std::trunc(place); });
  std::erase_if(found,
                [](const Found& one) { return !(one.box[0] < one.box[2] && one.box[1] < one.box[3]); });
  if (is_doclayout_v2_or_v3) {
    sort_for_reading(found);
    drop_overlapping(found, labels);
    sort_by_score(found);
  }
  if (std::ssize(found) > top) found.resize(top);
  if (is_layout) sort_for_reading(found);
  std::vector<Detection> result;
  result.reserve(found.size());
  for (const auto& [class_id, score, box, order, corners] : found) {
    Detection& one = result.emplace_back(Detection{named(class_id, score), {box[0], box[1], box[2], box[3]}});
    if (corners) one.corners = rounded(*corners);
  }
  return result;
}

std::vector<Detection> Detector::detect(const Picture& picture, const RunOptions& options) const {
  return state_->find(picture, options, false);
}

std::vector<Detection> Detector::layout(const Picture& picture, const RunOptions& options) const {
  return state_->find(picture, options, true);
}

const std::vector<std::string>& Detector::labels() const { return state_->labels; }

void Detector::release_scratch() const { state_->model.release_scratch(); }

}  // namespace sampan
