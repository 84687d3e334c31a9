#include "vision/settings.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "core/utf8.h"
#include "formats/settings.h"
#include "vision/unicode.h"

namespace sampan::vision {
namespace {

namespace fs = std::filesystem;

formats::SettingsFile read_file(const fs::path& file) {
  std::error_code ignored;
  const std::string place = escaped(file.string());
  require<ModelError>(!fs::is_directory(file, ignored), "{}: this is a folder, not a file", place);
  auto found = formats::find_settings(file, file.filename().string());
  require<ModelError>(found.has_value(), "{}: there is no such file", place);
  return std::move(*found);
}

/// Without the empty ones at the end.
std::vector<std::string> lines_of(const formats::SettingsFile& file) {
  const std::string& contents = file.text;
  const char separator = contents.find('\n') == std::string::npos ? '\r' : '\n';
  std::vector<std::string> lines;
  for (size_t begin = 0; begin < contents.size();) {
    const size_t end = std::min(contents.find(separator, begin), contents.size());
    std::string& line = lines.emplace_back(contents, begin, end - begin);
    if (line.ends_with('\r')) line.pop_back();
    require<ModelError>(is_utf8(line) && line.find('\0') == std::string::npos, "{}: line {} is not UTF-8",
                        file.place, lines.size());
    begin = end + 1;
  }
  while (!lines.empty() && lines.back().empty()) lines.pop_back();
  return lines;
}

constexpr std::string_view blanks = " \t\r";

/// No-break spaces, which come with text from a web page, become plain ones.
std::string trimmed(const std::string& given) {
  std::string line;
  for (const char c : given) {
    if (c == '\xA0' && line.ends_with('\xC2')) {
      line.back() = ' ';
    } else {
      line += c;
    }
  }
  const size_t first = line.find_first_not_of(blanks);
  return first == std::string::npos ? "" : line.substr(first, line.find_last_not_of(blanks) + 1 - first);
}

/// What follows `number` and a blank, a comma or a colon at the start of `line`; else nothing.
std::string after_number(const std::string& line, size_t number) {
  const std::string digits = std::to_string(number);
  const bool is_numbered = line.starts_with(digits) && line.find_first_of(" \t,:") == digits.size();
  return is_numbered ? trimmed(line.substr(digits.size() + 1)) : "";
}

std::vector<std::string> labels_in(const formats::SettingsFile& contents) {
  std::vector<std::string> lines = lines_of(contents), names;
  std::ranges::transform(lines, lines.begin(), trimmed);
  while (!lines.empty() && lines.back().empty()) lines.pop_back();
  require<ModelError>(!lines.empty(), "{}: the file has no labels", contents.place);
  for (size_t i = 0; i < lines.size(); ++i) {
    require<ModelError>(!lines[i].empty(), "{}: line {} is empty; remove it, or name its class",
                        contents.place, i + 1);
    names.push_back(after_number(lines[i], i));
  }
  return std::ranges::any_of(names, &std::string::empty) ? lines : names;
}

}  // namespace

std::vector<std::string> read_lines(const fs::path& file) {
  const formats::SettingsFile contents = read_file(file);
  std::vector<std::string> lines = lines_of(contents);
  // One entry may well be or end in a space, but not most of them.
  const auto is_padded = [](const std::string& line) {
    return line.size() > 1 && (line.back() == ' ' || line.back() == '\t');
  };
  require<ModelError>(2 * std::count_if(lines.begin(), lines.end(), is_padded) <= std::ssize(lines),
                      "{}: most lines end in blanks, which would count as part of their entries; remove them",
                      contents.place);
  return lines;
}

std::vector<std::string> read_labels(const fs::path& file) { return labels_in(read_file(file)); }

std::vector<std::string> labels_beside(const fs::path& model, std::string_view name) {
  const std::optional<formats::SettingsFile> file = formats::find_settings(model, name);
  return file ? labels_in(*file) : std::vector<std::string>{};
}

PixelFormat Settings::colours() const {
  const std::string_view mode = step("DecodeImage")["img_mode"].string("RGB");
  require<UnsupportedError>(mode == "RGB" || mode == "BGR", "img_mode is {}, not RGB or BGR", mode);
  return mode == "RGB" ? PixelFormat::rgb : PixelFormat::bgr;
}

Normalization Settings::normalization(Normalization result) const {
  result.format = colours();
  const Yaml numbers = step("NormalizeImage");
  const auto update = [&](std::string_view key, std::array<double, channels>& values) {
    std::copy_n(numbers[key].numbers({values.begin(), values.end()}).begin(), channels, values.begin());
  };
  result.scale = numbers["scale"].number(result.scale);
  update("mean", result.mean);
  update("std", result.deviation);
  check(result);
  return result;
}

void Settings::require_postprocess(std::string_view key, std::string_view only) const {
  const std::string_view value = postprocess()[key].string(only);
  require<UnsupportedError>(value == only, "PostProcess.{} is {}, but only {} is supported here", key, value,
                            only);
}

void use_settings(const fs::path& model, FunctionRef<void(const Settings&)> use, const fs::path& file) {
  const std::vector<formats::SettingsFile> found =
      file.empty() ? formats::all_settings(model) : std::vector{read_file(file)};
  if (found.empty()) return;
  try {
    const Yaml root = Yaml::parse(found[0].text);
    require<ModelError>(static_cast<bool>(root), "the file is empty");
    use(Settings(root));
  } catch (...) {
    rethrow_at(found[0].place, Phase::load);
  }
}

Size checked_size(double width, double height) {
  constexpr int max_side = 4096;
  const auto fits = [](double side) { return side >= 1 && side <= max_side && side == std::floor(side); };
  require<ModelError>(fits(width) && fits(height),
                      "the input is to be {}x{} pixels, but its sides must be whole numbers from 1 to {}",
                      width, height, max_side);
  return {static_cast<int>(width), static_cast<int>(height)};
}

}  // namespace sampan::vision
