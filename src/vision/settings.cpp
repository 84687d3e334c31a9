#include "vision/settings.h"

#include <algorithm>
#include <cmath>

#include "formats/archive.h"
#include "vision/unicode.h"

namespace sampan::vision {
namespace {

namespace fs = std::filesystem;

std::string read_text(const formats::Files& files, const fs::path& path) {
  const formats::Source file = files.open(path);
  std::string_view contents = formats::as_text(file.bytes());
  require<ModelError>(contents.size() <= max_text_bytes, "the file has {} bytes, and the limit is {}",
                      contents.size(), max_text_bytes);
  if (contents.starts_with("\xEF\xBB\xBF")) contents.remove_prefix(3);
  return std::string(contents);
}

}  // namespace

std::vector<std::string> read_lines(const fs::path& file) {
  const formats::Files files(file);
  try {
    const std::string contents = read_text(files, file);
    std::vector<std::string> lines;
    for (size_t begin = 0; begin < contents.size();) {
      const size_t end = std::min(contents.find('\n', begin), contents.size());
      std::string& line = lines.emplace_back(contents, begin, end - begin);
      if (line.ends_with('\r')) line.pop_back();
      if (!is_utf8(line)) fail<ModelError>("line {} is not UTF-8", lines.size());
      begin = end + 1;
    }
    while (!lines.empty() && lines.back().empty()) lines.pop_back();
    // One entry may well be or end in a space, but not most of them.
    const auto is_padded = [](const std::string& line) {
      return line.size() > 1 && (line.back() == ' ' || line.back() == '\t');
    };
    require<ModelError>(2 * std::count_if(lines.begin(), lines.end(), is_padded) <= std::ssize(lines),
                        "most lines end in blanks, which would count as part of their entries; remove them");
    return lines;
  } catch (...) {
    rethrow_at(file.string(), Phase::load);
  }
}

Normalization Settings::normalization(Normalization result) const {
  const std::string_view mode = step("DecodeImage")["img_mode"].string("RGB");
  require<UnsupportedError>(mode == "RGB" || mode == "BGR", "img_mode is {}, not RGB or BGR", mode);
  result.format = mode == "RGB" ? PixelFormat::rgb : PixelFormat::bgr;
  const Yaml numbers = step("NormalizeImage");
  const auto update = [&](std::string_view key, std::array<double, channels>& values) {
    std::copy_n(numbers[key].numbers({values.begin(), values.end()}).begin(), channels, values.begin());
  };
  result.scale = numbers["scale"].number(result.scale);
  update("mean", result.mean);
  update("std", result.deviation);
  for (int c = 0; c < channels; ++c) {
    require<ModelError>(
        std::abs(result.scale) + std::abs(result.mean[c]) < 1e30 * std::abs(result.deviation[c]),
        "NormalizeImage cannot divide by a std of {}", result.deviation[c]);
  }
  return result;
}

void Settings::require_postprocess(std::string_view key, std::string_view only) const {
  const std::string_view value = postprocess()[key].string(only);
  require<UnsupportedError>(value == only, "PostProcess.{} is {}, but only {} is supported here", key, value,
                            only);
}

void use_settings(const fs::path& model, FunctionRef<void(const Settings&)> use) {
  const formats::Files files(model);
  const fs::path file = files.beside("inference.yml");
  if (!files.is_file(file)) return;
  try {
    const Yaml root = Yaml::parse(read_text(files, file));
    require<ModelError>(static_cast<bool>(root), "the file is empty");
    use(Settings(root));
  } catch (...) {
    rethrow_at(file.string(), Phase::load);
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
