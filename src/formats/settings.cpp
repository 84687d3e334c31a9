#include "formats/settings.h"

#include <span>

#include "core/utf8.h"
#include "formats/archive.h"
#include "formats/native/native.h"
#include "formats/read.h"

namespace sampan::formats {
namespace {

namespace fs = std::filesystem;

SettingsFile settings_in(const Source& file, std::string_view name, const std::string& place) {
  std::string_view contents = as_text(file.bytes());
  require<ModelError>(contents.size() <= max_settings_bytes, "the file has {} bytes, and the limit is {}",
                      contents.size(), max_settings_bytes);
  if (contents.starts_with("\xEF\xBB\xBF")) contents.remove_prefix(3);
  return {std::string(name), std::string(contents), place};
}

/// The model's file, if it is a `.sampan` one. Whatever is wrong with a model is for its reader to say.
std::optional<Source> native_file(const Files& files) try {
  const Source file = files.open(locate(files));
  return native::is_native(file.bytes()) ? std::optional(file) : std::nullopt;
} catch (const ModelError&) {
  return std::nullopt;
}

std::vector<SettingsFile> find_all(const fs::path& model, std::span<const std::string_view> names) {
  const Files files(model);
  // What lies beside such a file may well be another model's.
  const std::optional<Source> whole = native_file(files);
  std::vector<SettingsFile> found;
  for (const std::string_view name : names) {
    const fs::path path = files.beside(name);
    const std::string place = whole ? text("{} ({})", escaped(model.string()), name) : escaped(path.string());
    try {
      const std::optional<Source> file = whole                 ? native::find_settings(*whole, name)
                                         : files.is_file(path) ? std::optional(files.open(path))
                                                               : std::nullopt;
      if (file) found.push_back(settings_in(*file, name, place));
    } catch (...) {
      rethrow_at(place, Phase::load);
    }
  }
  return found;
}

}  // namespace

std::optional<SettingsFile> find_settings(const fs::path& model, std::string_view name) {
  std::vector<SettingsFile> found = find_all(model, {&name, 1});
  return found.empty() ? std::nullopt : std::optional(std::move(found[0]));
}

std::vector<SettingsFile> all_settings(const fs::path& model) { return find_all(model, settings_names); }

}  // namespace sampan::formats
