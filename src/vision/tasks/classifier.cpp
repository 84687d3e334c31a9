#include <algorithm>
#include <cmath>

#include "core/elements.h"
#include "vision/tasks/task_model.h"
#include "vision/tasks/verdicts.h"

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

struct Classifier::State : vision::TaskModel, vision::Verdicts {};

Classifier Classifier::load(const Task& task, const Options& options) {
  vision::Verdicts verdicts;
  vision::TaskFiles files(task, "a classifier", [&](const vision::Settings& settings) {
    const std::filesystem::path& home = task.settings.empty() ? task.model : task.settings;
    return verdicts.read(settings.postprocess(), task.labels.empty() ? home : "");
  });
  const Shape shape = files.outputs[0].shape;
  const bool is_row = shape.rank() == 2 || (shape.rank() == 4 && shape[2] == 1 && shape[3] == 1);
  if (!is_row || !is_float(files.outputs[0].dtype) || files.network.inputs.size() != 1) {
    files.refuse_outputs();
  }
  files.require_labels_for(shape[1]);
  verdicts.top = task.top.value_or(verdicts.top);
  if (task.threshold) verdicts.threshold = {*task.threshold};
  return Classifier(std::make_shared<const State>(State{{std::move(files), options}, std::move(verdicts)}));
}

std::vector<Classification> Classifier::classify(const Picture& picture, const RunOptions& options) const {
  const State& state = *state_;
  const vision::Prepared prepared = state.preparation.apply(vision::Image(picture), &state.model.pool());
  const Tensor output = state.model.run(prepared.inputs, options)[0];
  require<ModelError>(output.rank() > 0 && output.shape()[0] == 1,
                      "the classifier gave {}, not one row of scores", output.shape());
  const std::vector<float> scores = probabilities(output, state.is_multi_label);
  std::vector<Classification> result;
  for (const int id : state.choose(scores)) result.push_back(state.named(id, scores[id]));
  return result;
}

const std::vector<std::string>& Classifier::labels() const { return state_->labels; }

void Classifier::release_scratch() const { state_->model.release_scratch(); }

}  // namespace sampan
