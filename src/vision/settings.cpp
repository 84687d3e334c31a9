#include "vision/settings.h"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdio>

#include "core/error.h"
#include "vision/unicode.h"

namespace sampan::vision {
namespace {

namespace fs = std::filesystem;

std::string read_text(const fs::path& path) {
  std::error_code error;
  require<ModelError>(!fs::is_directory(path, error), "this is a folder, not a file");
  // Pipes and devices have no size, so nothing below can wait for ever.
  const uintmax_t size = fs::file_size(path, error);
  require<ModelError>(!error, "cannot be read: {}", error.message());
  require<ModelError>(size <= max_text_bytes, "has {} bytes, and the limit is {}", size, max_text_bytes);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.string().c_str(), "rb"),
                                                             std::fclose);
  std::string contents(size, '\0');
  if (!file || std::fread(contents.data(), 1, size, file.get()) != size) {
    fail<ModelError>("cannot be read: {}", std::generic_category().message(errno));
  }
  require<ModelError>(!contents.starts_with("version https://git-lfs"),
                      "this is a Git LFS pointer, not the file itself: run `git lfs pull`");
  if (contents.starts_with("\xEF\xBB\xBF")) contents.erase(0, 3);
  return contents;
}

}  // namespace

std::vector<std::string> read_lines(const fs::path& file) {
  try {
    const std::string contents = read_text(file);
    std::vector<std::string> lines;
    for (size_t begin = 0; begin < contents.size();) {
      const size_t end = std::min(contents.find('\n', begin), contents.size());
      std::string& line = lines.emplace_back(contents, begin, end - begin);
      if (line.ends_with('\r')) line.pop_back();
      if (!is_utf8(line)) fail<ModelError>("line {} is not UTF-8", lines.size());
      begin = end + 1;
    }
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
  std::error_code ignored;
  const fs::path file = (fs::is_directory(model, ignored) ? model : model.parent_path()) / "inference.yml";
  if (!fs::exists(fs::symlink_status(file, ignored))) return;
  try {
    const Yaml root = Yaml::parse(read_text(file));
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
