#include <algorithm>
#include <cmath>
#include <limits>

#include "core/elements.h"
#include "vision/tasks/boxes.h"
#include "vision/tasks/task_model.h"

namespace sampan {
namespace {

using vision::Found;

/// What a model's boxes are measured in.
enum class Unit : uint8_t { picture_pixels, input_pixels, picture_sides };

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

/// A layout model often takes a whole scanned page for an image too. PaddleX drops that by these shares.
void drop_whole_page(std::vector<Found>& found, const std::vector<std::string>& labels, const Picture& page) {
  const double most = (page.width > page.height ? 0.82 : 0.93) * page.width * page.height;
  const auto is_page = [&](const Found& part) {
    return part.class_id < std::ssize(labels) && labels[part.class_id] == "image" &&
           (part.box[2] - part.box[0]) * (part.box[3] - part.box[1]) > most;
  };
  if (!std::ranges::all_of(found, is_page)) std::erase_if(found, is_page);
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

/// How a model's outputs become detections.
struct Decoding {
  vision::BoxForm form{};
  vision::BoxRule rule{};
  Unit unit = Unit::picture_pixels;
  float threshold = 0.5f;
  int top = std::numeric_limits<int>::max();
  bool drops_duplicates = false;
};

}  // namespace

struct Detector::State : vision::TaskModel, Decoding {
  std::vector<Detection> find(const Picture& picture, const RunOptions& options, bool is_layout) const;
};

Detector Detector::load(const Task& task, const Options& options) {
  Decoding decoding;
  bool is_ssd = false;
  vision::TaskFiles files(task, "a detector", [&](const vision::Settings& settings) {
    require<ModelError>(static_cast<bool>(settings["Preprocess"]),
                        "these are not the settings of a detector");
    for (const char* step : {"layout_unclip_ratio", "layout_merge_bboxes_mode", "tracker"}) {
      require<UnsupportedError>(settings[step].is_null(), "this step of postprocessing is not supported: {}",
                                step);
    }
    decoding.rule = read_rule(settings);
    decoding.threshold = static_cast<float>(settings["draw_threshold"].number(decoding.threshold));
    decoding.drops_duplicates = settings["layout_nms"].boolean(false);
    is_ssd = settings["arch"].string() == "SSD" || settings["arch"].string() == "Face";
    return settings["label_list"];
  });
  const std::optional<vision::BoxForm> form = vision::box_form(files.outputs);
  if (!form) files.refuse_outputs();
  files.require_settings("infer_cfg.yml");
  decoding.form = *form;
  // A model that is told of the picture's size scales its own boxes.
  const bool is_told = files.network.inputs.size() > 1 && form != vision::BoxForm::distances;
  if (!is_told) decoding.unit = is_ssd ? Unit::picture_sides : Unit::input_pixels;
  decoding.threshold = task.threshold.value_or(decoding.threshold);
  decoding.top = task.top.value_or(decoding.top);
  return Detector(std::make_shared<const State>(State{{std::move(files), options}, decoding}));
}

std::vector<Detection> Detector::State::find(const Picture& picture, const RunOptions& options,
                                             bool is_layout) const {
  const vision::Prepared prepared = preparation.apply(vision::Image(picture), &model.pool());
  std::vector<Found> found =
      decode_boxes(form, model.run(prepared.inputs, options), prepared.padded, rule, threshold);
  const vision::Vector factor =
      unit == Unit::picture_sides  ? vision::Vector{1. * picture.width, 1. * picture.height}
      : unit == Unit::input_pixels ? vision::Vector{1 / prepared.scale.x, 1 / prepared.scale.y}
                                   : vision::Vector{1, 1};
  change_places(found, [&](float place, bool is_x) {
    return static_cast<float>(place * (is_x ? factor.x : factor.y));
  });
  // As in PaddleX, overlaps count the parts outside the picture.
  if (is_layout || drops_duplicates) drop_duplicates(found);
  change_places(found, [&](float place, bool is_x) {
    return std::clamp(place, 0.f, static_cast<float>(is_x ? picture.width : picture.height));
  });
  std::erase_if(found,
                [](const Found& one) { return !(one.box[0] < one.box[2] && one.box[1] < one.box[3]); });
  drop_whole_page(found, labels, picture);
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
