#include "core/files.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "core/error.h"

namespace sampan {

void write_atomically(const std::filesystem::path& path, std::initializer_list<std::string_view> parts) {
  // Renaming over a pipe or a device would replace it, so these are written in place.
  std::error_code unknown;
  const bool in_place = std::filesystem::is_other(path, unknown);
  const std::string draft = in_place ? path.string() : text("{}.{}.part", path.string(), getpid());
  std::FILE* file = std::fopen(draft.c_str(), "wb");
  int error = file == nullptr ? errno : 0;
  if (file != nullptr) {
    for (const std::string_view part : parts) {
      if (!part.empty() && std::fwrite(part.data(), 1, part.size(), file) != part.size()) error = errno;
    }
    if (std::fclose(file) != 0) error = errno;
    if (!in_place && error == 0 && std::rename(draft.c_str(), path.c_str()) != 0) error = errno;
    if (!in_place && error != 0) std::remove(draft.c_str());
  }
  require<Error>(error == 0, "cannot write {}: {}", path.string(), std::generic_category().message(error));
}

}  // namespace sampan
