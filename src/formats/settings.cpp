#include "formats/settings.h"

#include "core/utf8.h"
#include "formats/archive.h"

namespace sampan::formats {

namespace fs = std::filesystem;

std::optional<SettingsFile> find_settings(const fs::path& model, std::string_view name) {
  const Files files(model);
  const fs::path path = files.beside(name);
  if (!files.is_file(path)) return std::nullopt;
  const std::string place = escaped(path.string());
  try {
    const Source file = files.open(path);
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
