// From a line's pixels to its text: PaddleOCR's text recognition.
#pragma once

#include <sampan/ocr.h>

#include "vision/picture_model.h"
#include "vision/resize.h"

namespace sampan::vision {

/// For lines of these sizes, the widths to pad them to for a recognizer whose narrowest input is `least`.
///
/// PaddleOCR reads six lines of similar shape at a time, padded to the widest. The recognizer's attention
/// sees the padding, so the same text takes the same padding, although lines run one by one here.
std::vector<int> padded_widths(const std::vector<Size>& lines, Size least);

/// Greedy CTC decoding: merges repeated classes and drops class 0, the blank. Class i is `characters[i - 1]`.
/// The line's box is left empty.
TextLine decode(std::span<const int64_t> classes, std::span<const float> probabilities,
                const std::vector<std::string>& characters);

/// Reads level lines of text with a CTC model.
class TextRecognizer {
 public:
  /// A `dictionary` that is not empty takes the place of the one in inference.yml.
  static TextRecognizer load(const std::filesystem::path& path, const std::filesystem::path& dictionary,
                             const Options& options);

  Size least_input() const { return recipe_.least; }
  /// `padded_width` comes from `padded_widths`.
  TextLine read(const Image& line, int padded_width, const Turn& turn) const;

  const PictureModel& model() const { return model_; }

 private:
  struct Recipe {
    Size least;
    Normalization normalization;
    std::vector<std::string> characters{};
    bool is_right_to_left = false;
  };

  TextRecognizer(PictureModel model, Recipe recipe) : model_(std::move(model)), recipe_(std::move(recipe)) {}

  /// From left to right, whatever the script.
  TextLine read_as_shown(const Image& line, int padded_width, const Turn& turn) const;

  PictureModel model_;
  Recipe recipe_;
};

}  // namespace sampan::vision
