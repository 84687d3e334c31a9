#include "core/files.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "core/error.h"

namespace sampan {

std::FILE* open_file(const std::filesystem::path& path, std::string_view mode) {
  const std::filesystem::path::string_type letters(mode.begin(), mode.end());
#ifdef _WIN32
  return _wfopen(path.c_str(), letters.c_str());
#else
  return std::fopen(path.c_str(), letters.c_str());
#endif
}

void write_atomically(const std::filesystem::path& path, std::initializer_list<std::string_view> parts) {
  // Renaming over a pipe or a device would replace it, so these are written in place.
  std::error_code unknown;
  const bool in_place = std::filesystem::is_other(path, unknown);
  std::filesystem::path draft = path;
  if (!in_place) draft += text(".{}.part", getpid());
  std::FILE* file = open_file(draft, "wb");
  int error = file == nullptr ? errno : 0;
  if (file != nullptr) {
    for (const std::string_view part : parts) {
      if (!part.empty() && std::fwrite(part.data(), 1, part.size(), file) != part.size()) error = errno;
    }
    if (std::fclose(file) != 0) error = errno;
    // On Windows, std::rename would not replace a file.
    std::error_code moved;
    if (!in_place && error == 0) std::filesystem::rename(draft, path, moved);
    if (moved) error = moved.default_error_condition().value();
    if (!in_place && error != 0) std::filesystem::remove(draft, unknown);
  }
  require<Error>(error == 0, "cannot write {}: {}", path.string(), std::generic_category().message(error));
}

}  // namespace sampan
