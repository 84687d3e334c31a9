#pragma once

#include <sampan/model.h>
#include <sampan/picture.h>

#include <array>

namespace sampan {

/// Where PaddleOCR's models are. Each is a folder, or a graph file with its weights beside it.
struct OcrModels {
  /// Finds the lines.
  std::filesystem::path det{};
  /// Reads a line.
  std::filesystem::path rec{};
  /// If given, tells which lines are upside down.
  std::filesystem::path cls{};
  /// The recognizer's characters, one a line, in UTF-8. Needed unless its inference.yml lists them.
  std::filesystem::path dictionary{};
};

struct TextLine {
  /// UTF-8. Empty if nothing could be read where the detector saw a line.
  std::string text;
  /// The mean probability of the characters.
  float score = 0;
  /// The corners, clockwise from the top left.
  std::array<Point, 4> box{};
};

/// Finds and reads lines of text. Copies share the models, and any number of threads may read at once.
class SAMPAN_API Ocr {
 public:
  /// `options` apply to each of the models.
  static Ocr load(const OcrModels& models, const Options& options = {});

  /// The lines from top to bottom, and within a row from left to right.
  std::vector<TextLine> read(const Picture& picture, const RunOptions& options = {}) const;

  /// Frees the scratch memory that is kept between pictures.
  void release_scratch() const;

 private:
  struct Stages;
  explicit Ocr(std::shared_ptr<const Stages> stages) : stages_(std::move(stages)) {}

  std::shared_ptr<const Stages> stages_;
};

}  // namespace sampan
