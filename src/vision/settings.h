// The files that go with a model: inference.yml and lists of labels.
#pragma once

#include <filesystem>

#include "vision/resize.h"
#include "vision/yaml.h"

namespace sampan::vision {

/// The most bytes in one of these files. The largest known has 0.15 MB.
constexpr size_t max_text_bytes = size_t{8} << 20;

/// The lines of a UTF-8 file, which may have a BOM and CRLF. Spaces are never trimmed: one may be a label.
std::vector<std::string> read_lines(const std::filesystem::path& file);

/// The contents of an inference.yml.
class Settings {
 public:
  explicit Settings(Yaml root) : root_(std::move(root)) {}

  std::string_view model_name() const { return root_["Global"]["model_name"].string(); }
  /// The arguments of a step of preprocessing.
  Yaml step(std::string_view name) const { return root_["PreProcess"]["transform_ops"].find(name); }
  Yaml postprocess() const { return root_["PostProcess"]; }

  /// `result` with the order of colours and the numbers that the steps give.
  Normalization normalization(Normalization result) const;
  /// Throws UnsupportedError if the postprocessing has a value for `key`, and another than `only`.
  void require_postprocess(std::string_view key, std::string_view only) const;

 private:
  Yaml root_;
};

/// If there is an inference.yml in the folder `model`, or beside the file `model`, calls `use` with it.
/// Errors from either then begin with its path.
void use_settings(const std::filesystem::path& model, FunctionRef<void(const Settings&)> use);

/// The size of a model's input. Throws ModelError unless the sides are whole numbers from 1 to 4096.
Size checked_size(double width, double height);

}  // namespace sampan::vision
