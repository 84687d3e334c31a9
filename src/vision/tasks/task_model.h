// What the tasks share: a model with its preparation and the names of its classes.
#pragma once

#include <sampan/tasks.h>

#include "vision/picture_model.h"
#include "vision/preparation.h"

namespace sampan::vision {

/// The entries of a `label_list`.
std::vector<std::string> listed_labels(const Yaml& list);

/// A task's files as read, to be checked before the weights are packed.
struct TaskFiles {
  /// `role` is "a classifier", "a detector" or "a segmenter". `read` is called if there are settings, and
  /// returns their labels.
  TaskFiles(const Task& task, std::string_view role,
            FunctionRef<std::vector<std::string>(const Settings&)> read);

  /// Throws ModelError, saying that the model does not serve the role, and what it gives.
  [[noreturn]] void refuse_outputs() const;
  /// Throws ModelError if there are no settings, of which `usual_name` is such as "infer_cfg.yml".
  void require_settings(std::string_view usual_name) const;
  /// Throws ModelError if there are labels, and not `classes` of them. That may be dynamic.
  void require_labels_for(int64_t classes) const;

  std::string refusal;
  Network network;
  /// As the graph has them, since some files declare nothing.
  std::vector<Port> outputs;
  std::optional<Recipe> recipe;
  std::vector<std::string> labels;
  /// Where the labels come from.
  std::string labels_place = "the model's settings";
};

struct TaskModel {
  TaskModel(TaskFiles files, const Options& options);

  Classification named(int64_t index, float score) const;

  std::vector<std::string> labels;
  Preparation preparation;
  PictureModel model;
};

}  // namespace sampan::vision
