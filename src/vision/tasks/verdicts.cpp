#include "vision/tasks/verdicts.h"

#include <algorithm>
#include <limits>
#include <tuple>

#include "core/elements.h"
#include "vision/tasks/task_model.h"

namespace sampan::vision {
namespace {

/// Some classes of a model of attributes, and the setting that has their threshold. PaddleClas keeps these
/// names in its code, and not with the model.
struct Attributes {
  std::string_view step, key, names;
  double usual = 0.5;
};

constexpr Attributes attributes[] = {
    {"PersonAttribute", "threshold", "[Hat]"},
    {"PersonAttribute", "glasses_threshold", "[Glasses]", 0.3},
    {"PersonAttribute", "threshold",
     "[ShortSleeve, LongSleeve, UpperStride, UpperLogo, UpperPlaid, UpperSplice, LowerStripe, LowerPattern, "
     "LongCoat, Trousers, Shorts, Skirt&Dress, Boots, HandBag, ShoulderBag, Backpack]"},
    {"PersonAttribute", "hold_threshold", "[HoldObjectsInFront]", 0.6},
    {"PersonAttribute", "threshold", "[AgeLess18, Age18-60, AgeOver60, Female, Front, Side, Back]"},
    {"VehicleAttribute", "color_threshold",
     "[yellow, orange, green, gray, red, blue, white, golden, brown, black]"},
    {"VehicleAttribute", "type_threshold", "[sedan, suv, van, hatchback, mpv, pickup, bus, truck, estate]"},
    {"TableAttribute", "source_threshold", "[Scanned]"},
    {"TableAttribute", "number_threshold", "[Little]"},
    {"TableAttribute", "color_threshold", "[Black-and-White]"},
    {"TableAttribute", "clarity_threshold", "[Clear]"},
    {"TableAttribute", "obstruction_threshold", "[Without-Obstacles]"},
    {"TableAttribute", "angle_threshold", "[Horizontal]"},
};

std::vector<std::string> read_attributes(std::string_view step, const Yaml& in, PerClass<float>& threshold) {
  std::vector<std::string> labels;
  for (const Attributes& some : attributes) {
    if (some.step != step) continue;
    for (std::string& name : listed_labels(Yaml::parse(some.names))) {
      threshold.set(labels.size(), static_cast<float>(in[some.key].number(some.usual)));
      labels.push_back(std::move(name));
    }
  }
  require<UnsupportedError>(!labels.empty(), "this step of postprocessing is not supported: {}", step);
  return labels;
}

/// The step whose result counts. The others only save files.
std::string_view main_step(const Yaml& postprocess) {
  constexpr std::string_view saving = "SavePreLabel";
  if (const std::string_view step = postprocess["main_indicator"].string(saving); step != saving) return step;
  for (const std::string_view step : postprocess.keys()) {
    if (step != "main_indicator" && step != saving) return step;
  }
  return "Topk";
}

}  // namespace

std::vector<std::string> Verdicts::read(const Yaml& postprocess, const std::filesystem::path& model) {
  const std::string_view step = main_step(postprocess);
  const Yaml in = postprocess[step];
  std::vector<std::string> labels;
  is_multi_label = step != "Topk" && step != "ThreshOutput";
  if (is_multi_label) top = std::numeric_limits<int>::max();
  if (step == "Topk") {
    top = std::max(1, convert<int>(in["topk"].number(top)));
  } else if (step == "ThreshOutput") {
    top = 1;
    bar = static_cast<float>(in["threshold"].number(0));
    fallback = convert<int>(in["default_label_index"].number(0));
    if (in["label_0"] && in["label_1"]) labels = {in["label_0"].literal(), in["label_1"].literal()};
  } else if (step == "MultiLabelThreshOutput") {
    const Yaml given = in["threshold"];
    threshold.usual = 0.5f;
    if (given.is_list()) {
      for (const Yaml& one : given.items()) threshold.own.emplace_back(read_threshold(one));
    } else {
      threshold.update(given, read_threshold);
    }
  } else {
    labels = read_attributes(step, in, threshold);
  }
  if (!in["label_list"].is_null()) return listed_labels(in["label_list"]);
  // The folders in this path are those of PaddleClas's own tree.
  const std::string_view file = in["class_id_map_file"].string();
  if (!labels.empty() || file.empty() || model.empty()) return labels;
  return labels_beside(model, file.substr(file.find_last_of("/\\") + 1));
}

std::vector<int> Verdicts::choose(const std::vector<float>& scores) const {
  size_t first = scores.size();
  if (bar && scores.size() == 2) first = scores[1] >= *bar ? 1 : 0;
  if (bar && scores.size() > 2) {
    require<ModelError>(fallback >= 0 && fallback < std::ssize(scores),
                        "the settings' default_label_index is {}, but the model has {} classes", fallback,
                        scores.size());
    if (std::ranges::max(scores) <= *bar) first = fallback;
  }
  std::vector<int> order;
  for (size_t id = 0; id < scores.size(); ++id) {
    if (scores[id] > threshold[id]) order.push_back(static_cast<int>(id));
  }
  const auto last = order.begin() + std::min<ptrdiff_t>(top, std::ssize(order));
  const auto rank = [&](size_t id) { return std::tuple(id != first, -scores[id], id); };
  std::ranges::partial_sort(order, last, {}, rank);
  order.erase(last, order.end());
  return order;
}

}  // namespace sampan::vision
