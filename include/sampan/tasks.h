// Models of PaddleClas, PaddleDetection, PaddleSeg and PaddleX, from a picture to its answer. Copies of each
// class share the model, and any number of threads may use it at once.
#pragma once

#include <sampan/model.h>
#include <sampan/picture.h>

#include <optional>

namespace sampan {

/// A model, and how its answers are to be read.
struct Task {
  /// A path that `Model::load` takes.
  std::filesystem::path model{};
  /// The names of the classes, one a line, in UTF-8. They take the place of those in the settings.
  std::filesystem::path labels{};
  /// Takes the place of the model's inference.yml, infer_cfg.yml or deploy.yaml.
  std::filesystem::path settings{};
  /// Only this many answers are given, and only those that score above `threshold`. Left out, each comes from
  /// the settings. A segmenter takes neither.
  std::optional<int> top{};
  std::optional<float> threshold{};
};

struct Classification {
  int class_id = 0;
  /// The id in digits, if the classes have no names.
  std::string label;
  float score = 0;
};

struct Detection : Classification {
  Box box{};
  /// Only from a model of rotated boxes, such as PP-YOLOE-R: in the model's order, each rounded and moved
  /// into the picture. `box` is then the level rectangle around them.
  std::optional<std::array<Point, 4>> corners{};
};

/// Tells what a picture shows. A model with no settings is taken to be trained on ImageNet's usual steps.
class SAMPAN_API Classifier {
 public:
  static Classifier load(const Task& task, const Options& options = {});

  /// The best first.
  std::vector<Classification> classify(const Picture& picture, const RunOptions& options = {}) const;

  /// The names of the classes. Empty if they have none.
  const std::vector<std::string>& labels() const;
  /// Frees the scratch memory that is kept between pictures.
  void release_scratch() const;

 private:
  struct State;
  explicit Classifier(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

/// Finds objects, or the parts of a page.
class SAMPAN_API Detector {
 public:
  static Detector load(const Task& task, const Options& options = {});

  /// The best first. Boxes lie inside the picture.
  std::vector<Detection> detect(const Picture& picture, const RunOptions& options = {}) const;
  /// With a model of document layout: the same, less the parts that were found twice, in reading order.
  std::vector<Detection> layout(const Picture& picture, const RunOptions& options = {}) const;

  const std::vector<std::string>& labels() const;
  void release_scratch() const;

 private:
  struct State;
  explicit Detector(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

/// Gives each pixel a class.
class SAMPAN_API Segmenter {
 public:
  static Segmenter load(const Task& task, const Options& options = {});

  /// Int32 [height, width], at the picture's size.
  Tensor segment(const Picture& picture, const RunOptions& options = {}) const;

  const std::vector<std::string>& labels() const;
  void release_scratch() const;

 private:
  struct State;
  explicit Segmenter(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

}  // namespace sampan
