#include "vision/ocr/recognizer.h"

#include <numeric>

#include "graph/network.h"
#include "vision/ocr/line.h"
#include "vision/ocr/strip.h"
#include "vision/settings.h"
#include "vision/unicode.h"

namespace sampan::vision {
namespace {

// These three are PaddleOCR's: the narrowest input, the widest, and the lines in a batch.
constexpr Size usual_input{320, 48};
constexpr int max_width = 3200;
constexpr size_t group_size = 6;

int slot_width(Size line, Size least) {
  return static_cast<int>(
      std::min<double>(max_width, std::max<double>(least.width, least.height * aspect_ratio(line))));
}

/// The halves of a line that was cut at a gap. That is a space, but for Chinese and Japanese.
TextLine joined(TextLine left, const TextLine& right) {
  if (left.text.empty() || right.text.empty()) return left.text.empty() ? right : left;
  const auto lead = static_cast<uint8_t>(right.text.front());
  const bool is_unspaced =
      (lead >= 0xE3 && lead <= 0xE9) || lead == 0xEF;  // U+3000 to U+9FFF, and wide forms.
  if (!is_unspaced && left.text.back() != ' ' && lead != ' ') left.text += ' ';
  left.text += right.text;
  left.score = (left.score + right.score) / 2;
  return left;
}

}  // namespace

std::vector<int> padded_widths(const std::vector<Size>& lines, Size least) {
  std::vector<size_t> order(lines.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](size_t a, size_t b) { return aspect_ratio(lines[a]) < aspect_ratio(lines[b]); });
  std::vector<int> widths(lines.size());
  for (size_t i = 0; i < order.size(); ++i) {
    const size_t widest = std::min(order.size(), (i / group_size + 1) * group_size) - 1;
    widths[order[i]] = slot_width(lines[order[widest]], least);
  }
  return widths;
}

TextLine decode(std::span<const int64_t> classes, std::span<const float> probabilities,
                const std::vector<std::string>& characters) {
  TextLine line;
  double total = 0, kept = 0;
  for (size_t step = 0; step < classes.size(); ++step) {
    if (classes[step] == 0 || (step > 0 && classes[step] == classes[step - 1])) continue;
    const auto index = static_cast<size_t>(classes[step] - 1);
    require<ModelError>(index < characters.size(),
                        "the recognizer gave class {}, but its dictionary ends at {}", classes[step],
                        characters.size());
    line.text += characters[index];
    total += probabilities[step];
    ++kept;
  }
  line.score = kept > 0 && std::isfinite(total) ? static_cast<float>(total / kept) : 0;
  return line;
}

TextRecognizer TextRecognizer::load(const std::filesystem::path& path,
                                    const std::filesystem::path& dictionary, const Options& options) {
  constexpr int64_t any = Shape::dynamic;
  Network network = read_picture_network(path, "a text recognizer", {any, any, any});
  const int64_t height = network.inputs[0].shape[2];
  Recipe recipe{height > 0 ? checked_size(usual_input.width, static_cast<double>(height)) : usual_input,
                line_normalization};
  std::vector<std::string>& characters = recipe.characters;
  use_settings(path, [&](const Settings& settings) {
    settings.require_postprocess("name", "CTCLabelDecode");
    recipe.normalization = settings.normalization(line_normalization);
    const std::vector<double> shape = settings.step("RecResizeImg")["image_shape"].numbers(
        {3, 1. * recipe.least.height, 1. * recipe.least.width});
    recipe.least = checked_size(shape[2], shape[1]);
    recipe.is_right_to_left = settings.model_name().starts_with("arabic_");
    const Yaml entries = settings.postprocess()["character_dict"];
    for (const Yaml& entry : entries.items()) characters.push_back(entry.literal());
  });
  if (!dictionary.empty()) characters = read_lines(dictionary);
  const int64_t classes = output_shape(network).back();
  require<ModelError>(
      !dictionary.empty() || !characters.empty(),
      "{} has no inference.yml that lists its characters: name the dictionary file that it was "
      "trained with",
      path.string());
  // A file may end with the space that is added below, or with a stray line of blanks.
  if (!dictionary.empty() && !characters.empty() && classes == std::ssize(characters) + 1 &&
      characters.back().find_first_not_of(" \t") == std::string::npos)
    characters.pop_back();
  // A model may have been trained with no space. Only its own list is trusted to say so: a file that has one
  // line too many is more likely another model's.
  const auto count = static_cast<int64_t>(characters.size());
  require<ModelError>(
      classes == any || classes == count + 2 || (classes == count + 1 && dictionary.empty()),
      "the dictionary in {} has {} entries, but {} needs {}: its {} classes less the blank and "
      "the space",
      dictionary.empty() ? "inference.yml" : dictionary.string(), count, path.string(), classes - 2, classes);
  characters.emplace_back(" ");
  keep_best_class(network);
  return {PictureModel(std::move(network), options), std::move(recipe)};
}

TextLine TextRecognizer::read(const Image& line, int padded_width, const Turn& turn) const {
  TextLine result = read_as_shown(line, padded_width, turn);
  if (recipe_.is_right_to_left) result.text = in_writing_order(result.text);
  return result;
}

TextLine TextRecognizer::read_as_shown(const Image& line, int padded_width, const Turn& turn) const {
  // A line that would be squeezed by over a fifth is read in halves, unless it is too thin to be text.
  const double squeeze = recipe_.least.height * aspect_ratio(line.size()) / max_width;
  if (squeeze > 1.25 && squeeze < 16 && line.height() >= 8) {
    const auto half = [&](int left, int right) {
      const Image part = line.part({left, 0}, {right - left, line.height()});
      return read_as_shown(part, slot_width(part.size(), recipe_.least), turn);
    };
    const int cut = widest_gap(line);
    return joined(half(0, cut), half(cut, line.width()));
  }
  const Size slot{slot_width(line.size(), recipe_.least), recipe_.least.height};
  const std::vector<Tensor> best =
      model_.run(line_planes(line, slot, padded_width, recipe_.normalization), turn);
  const auto steps = static_cast<size_t>(best[0].count());
  return decode({best[0].data<int64_t>(), steps}, {best[1].data<float>(), steps}, recipe_.characters);
}

}  // namespace sampan::vision
