// The files that tell how a model's inputs are prepared and its outputs read. They lie beside a Paddle model,
// and inside a `.sampan` file.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sampan::formats {

/// The most bytes in one of these files. The largest known has 0.15 MB.
constexpr size_t max_settings_bytes = size_t{8} << 20;

/// What PaddleOCR, PaddleDetection, PaddleSeg and PaddleClas call them.
inline constexpr std::array<std::string_view, 4> settings_names{"inference.yml", "infer_cfg.yml",
                                                                "deploy.yaml", "inference_cls.yaml"};

struct SettingsFile {
  /// Such as "inference.yml".
  std::string name;
  /// Its bytes, but for a byte order mark.
  std::string text;
  /// Where it is, for errors to begin with.
  std::string place{};
};

/// The file called `name` that goes with `model`, which is any path that `read` takes.
std::optional<SettingsFile> find_settings(const std::filesystem::path& model, std::string_view name);
/// Every one of `settings_names` that `model` has.
std::vector<SettingsFile> all_settings(const std::filesystem::path& model);

}  // namespace sampan::formats
