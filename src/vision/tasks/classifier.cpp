#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/elements.h"
#include "vision/tasks/task_model.h"

namespace sampan {
namespace {

/// Some models end before their softmax or sigmoid, which shows in values that no probability has.
std::vector<float> probabilities(const Tensor& output, bool is_multi_label) {
  std::vector<float> values = to_floats(output);
  require<ModelError>(
      !values.empty() && std::ranges::all_of(values, [](float x) { return std::isfinite(x); }),
      "the classifier gave no scores, or some that are not finite");
  const auto [least, most] = std::ranges::minmax(values);
  if (least >= 0 && most <= 1.001f) return values;
  if (is_multi_label) {
    for (float& value : values) value = 1 / (1 + std::exp(-value));
    return values;
  }
  double total = 0;
  for (float& value : values) total += value = std::exp(value - most);
  for (float& value : values) value = static_cast<float>(value / total);
  return values;
}

}  // namespace

struct Classifier::State : vision::TaskModel {
  int top;
  float threshold;
  /// Whether each class is scored on its own.
  bool is_multi_label;
};

Classifier Classifier::load(const Task& task, const Options& options) {
  int top = 5;
  float threshold = -1;
  bool is_multi_label = false;
  vision::TaskFiles files(task, "a classifier", [&](const vision::Settings& settings) {
    require<ModelError>(settings["PreProcess"] && !settings.postprocess()["name"],
                        "these are not the settings of a classifier");
    vision::Yaml names;
    for (const std::string_view step : settings.postprocess().keys()) {
      const vision::Yaml arguments = settings.postprocess()[step];
      if (step == "main_indicator" || step == "SavePreLabel") continue;
      if (step == "Topk") {
        top = std::max(1, convert<int>(arguments["topk"].number(top)));
      } else if (step == "MultiLabelThreshOutput") {
        is_multi_label = true;
        top = std::numeric_limits<int>::max();
        threshold = static_cast<float>(arguments["threshold"].number(0.5));
      } else {
        fail<UnsupportedError>("this step of postprocessing is not supported: {}", step);
      }
      names = arguments["label_list"];
    }
    return names;
  });
  const Shape shape = files.outputs[0].shape;
  const bool is_row = shape.rank() == 2 || (shape.rank() == 4 && shape[2] == 1 && shape[3] == 1);
  if (!is_row || !is_float(files.outputs[0].dtype) || files.network.inputs.size() != 1) {
    files.refuse_outputs();
  }
  files.require_labels_for(shape[1]);
  return Classifier(std::make_shared<const State>(State{{std::move(files), options},
                                                        task.top.value_or(top),
                                                        task.threshold.value_or(threshold),
                                                        is_multi_label}));
}

std::vector<Classification> Classifier::classify(const Picture& picture, const RunOptions& options) const {
  const State& state = *state_;
  const vision::Prepared prepared = state.preparation.apply(vision::Image(picture), &state.model.pool());
  const Tensor output = state.model.run(prepared.inputs, options)[0];
  require<ModelError>(output.rank() > 0 && output.shape()[0] == 1,
                      "the classifier gave {}, not one row of scores", output.shape());
  const std::vector<float> scores = probabilities(output, state.is_multi_label);
  std::vector<int> order(scores.size());
  std::iota(order.begin(), order.end(), 0);
  const auto last = order.begin() + std::min<ptrdiff_t>(state.top, std::ssize(order));
  std::partial_sort(order.begin(), last, order.end(),
                    [&](int a, int b) { return std::pair(scores[b], a) < std::pair(scores[a], b); });
  std::vector<Classification> result;
  for (auto index = order.begin(); index != last && scores[*index] > state.threshold; ++index) {
    result.push_back(state.named(*index, scores[*index]));
  }
  return result;
}

const std::vector<std::string>& Classifier::labels() const { return state_->labels; }

void Classifier::release_scratch() const { state_->model.release_scratch(); }

}  // namespace sampan
