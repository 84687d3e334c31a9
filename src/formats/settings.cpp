#include "formats/settings.h"

#include "core/utf8.h"
#include "formats/source.h"

namespace sampan::formats {

namespace fs = std::filesystem;

std::optional<SettingsFile> find_settings(const fs::path& model, std::string_view name) {
  std::error_code ignored;
  const fs::path path = (fs::is_directory(model, ignored) ? model : model.parent_path()) / name;
  if (!fs::exists(fs::symlink_status(path, ignored))) return std::nullopt;
  const std::string place = escaped(path.string());
  try {
    const Source file(path);
    std::string_view contents = as_text(file.bytes());
    require<ModelError>(contents.size() <= max_settings_bytes, "the file has {} bytes, and the limit is {}",
                        contents.size(), max_settings_bytes);
    if (contents.starts_with("\xEF\xBB\xBF")) contents.remove_prefix(3);
    return SettingsFile{std::string(name), std::string(contents), place};
  } catch (...) {
    rethrow_at(place, Phase::load);
  }
}

std::vector<SettingsFile> all_settings(const fs::path& model) {
  std::vector<SettingsFile> files;
  for (const char* name : {"inference.yml", "infer_cfg.yml", "deploy.yaml"}) {
    if (auto file = find_settings(model, name)) files.push_back(std::move(*file));
  }
  return files;
}

}  // namespace sampan::formats
