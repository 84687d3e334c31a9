#include "vision/tasks/task_model.h"

#include "core/utf8.h"
#include "formats/read.h"

namespace sampan::vision {
namespace {

Network read_network(const Task& task) {
  require(!task.model.empty(), "the task names no model");
  require(task.top.value_or(1) >= 1, "top must be 1 or more, not {}", task.top.value_or(1));
  const float threshold = task.threshold.value_or(0);
  require(threshold >= 0 && threshold <= 1, "threshold must be from 0 to 1, not {}", threshold);
  return formats::read(task.model);
}

/// What a file of settings is for, by its list of preprocessing.
std::string_view role_of(const Settings& settings) {
  if (settings["PreProcess"]) return settings.postprocess()["name"] ? "a model of OCR" : "a classifier";
  if (settings["Preprocess"]) return "a detector";
  return settings["Deploy"] ? "a segmenter" : "no model that Sampan knows";
}

Preparation preparation_for(const TaskFiles& files) try {
  if (!files.recipe) return Preparation::for_imagenet(files.network.inputs);
  return {*files.recipe, files.network.inputs};
} catch (...) {
  rethrow_at(files.refusal, Phase::load);
}

}  // namespace

std::vector<std::string> listed_labels(const Yaml& list) {
  std::vector<std::string> labels;
  for (const Yaml& name : list.items()) labels.push_back(name.literal());
  return labels;
}

TaskFiles::TaskFiles(const Task& task, std::string_view role,
                     FunctionRef<std::vector<std::string>(const Settings&)> read)
    : refusal(text("{} is not {}", escaped(task.model.string()), role)), network(read_network(task)) {
  for (size_t i = 0; i < network.outputs.size(); ++i) {
    const DType dtype = network.graph->type(network.graph->results()[i]).dtype;
    outputs.push_back({network.outputs[i].name, dtype, output_shape(network, i)});
  }
  if (outputs.empty()) refuse_outputs();
  const auto use = [&](const Settings& settings) {
    require<ModelError>(role_of(settings) == role, "these are not the settings of {}, but of {}", role,
                        role_of(settings));
    labels = read(settings);
    recipe = read_recipe(settings);
  };
  use_settings(task.model, use, task.settings);
  if (task.labels.empty()) return;
  labels = read_labels(task.labels);
  labels_place = escaped(task.labels.string());
}

void TaskFiles::refuse_outputs() const {
  std::string given;
  for (const Port& port : outputs) given += text(given.empty() ? "{}{}" : ", {}{}", port.dtype, port.shape);
  fail<ModelError>("{}: it gives {}", refusal, given.empty() ? "nothing" : given);
}

void TaskFiles::require_settings(std::string_view usual_name) const {
  require<ModelError>(
      recipe.has_value(),
      "{}: there is no {} or inference.yml with the model to say how pictures are prepared; put "
      "it there, or name it as the settings",
      network.source, usual_name);
}

void TaskFiles::require_labels_for(int64_t classes) const {
  require<ModelError>(labels.empty() || may_equal(classes, std::ssize(labels)),
                      "there are {} labels in {}, but the model has {} classes", labels.size(), labels_place,
                      classes);
}

TaskModel::TaskModel(TaskFiles files, const Options& options)
    : labels(std::move(files.labels)),
      preparation(preparation_for(files)),
      model(std::move(files.network), options) {}

Classification TaskModel::named(int64_t index, float score) const {
  if (labels.empty()) return {static_cast<int>(index), std::to_string(index), score};
  require<ModelError>(index < std::ssize(labels),
                      "the model gave class {}, but has labels for only {} classes", index, labels.size());
  return {static_cast<int>(index), labels[index], score};
}

}  // namespace sampan::vision
