// The files that go with a model: its settings, and lists of labels.
#pragma once

#include <filesystem>

#include "vision/resize.h"
#include "vision/yaml.h"

namespace sampan::vision {

/// The lines of a UTF-8 file, which may have a BOM and CRLF. Spaces are never trimmed: one may be a label.
std::vector<std::string> read_lines(const std::filesystem::path& file);

/// The names of classes in such a file, trimmed, and without their numbers if every line begins with its own.
std::vector<std::string> read_labels(const std::filesystem::path& file);

/// The same from the file called `name` beside `model`. Empty if there is no such file.
std::vector<std::string> labels_beside(const std::filesystem::path& model, std::string_view name);

/// The contents of an inference.yml, an infer_cfg.yml or a deploy.yaml.
class Settings {
 public:
  explicit Settings(Yaml root) : root_(std::move(root)) {}

  Yaml operator[](std::string_view key) const { return root_[key]; }
  std::string_view model_name() const { return root_["Global"]["model_name"].string(); }
  /// The arguments of a step of preprocessing.
  Yaml step(std::string_view name) const { return root_["PreProcess"]["transform_ops"].find(name); }
  Yaml postprocess() const { return root_["PostProcess"]; }

  /// The order in which pictures are decoded.
  PixelFormat colours() const;
  /// `result` with the order of colours and the numbers that the steps give.
  Normalization normalization(Normalization result) const;
  /// Throws UnsupportedError if the postprocessing has a value for `key`, and another than `only`.
  void require_postprocess(std::string_view key, std::string_view only) const;

 private:
  Yaml root_;
};

/// Calls `use` with the settings in `file` if that is named, or else with the model's own if it has any.
/// Errors from either then begin with their place.
void use_settings(const std::filesystem::path& model, FunctionRef<void(const Settings&)> use,
                  const std::filesystem::path& file = {});

/// The size of a model's input. Throws ModelError unless the sides are whole numbers from 1 to 4096.
Size checked_size(double width, double height);

}  // namespace sampan::vision
