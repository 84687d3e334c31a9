// How a classifier's scores become its answers, as its settings' postprocessing says.
#pragma once

#include <filesystem>

#include "vision/tasks/per_class.h"

namespace sampan::vision {

struct Verdicts {
  int top = 5;
  PerClass<float> threshold{-1};
  /// Whether each class is scored on its own.
  bool is_multi_label = false;
  /// From PaddleClas's ThreshOutput. Of two classes, class 1 comes first if it scores this much. Of more,
  /// `fallback` comes first unless the best scores above it.
  std::optional<float> bar{};
  int fallback = 0;

  /// Reads the settings' PostProcess, and returns its labels. A file of labels that it names is looked for
  /// beside `model`, unless that is empty.
  std::vector<std::string> read(const Yaml& postprocess, const std::filesystem::path& model);

  /// The classes to report, in order.
  std::vector<int> choose(const std::vector<float>& scores) const;
};

}  // namespace sampan::vision
