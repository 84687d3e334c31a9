#include "core/files.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <thread>

#include "core/error.h"

namespace sampan {
namespace {

namespace fs = std::filesystem;

std::error_code last_error() { return {errno, std::generic_category()}; }

/// Where a chain of symbolic links ends, even if nothing is there yet.
fs::path followed(fs::path path) {
  constexpr int most_links = 40;  // Linux's limit
  std::error_code is_no_link;
  for (int link = 0; link < most_links; ++link) {
    const fs::path next = fs::read_symlink(path, is_no_link);
    if (is_no_link) break;
    path = path.parent_path() / next;
  }
  return path;
}

std::error_code write_in_place(const fs::path& path, std::initializer_list<std::string_view> parts,
                               fs::perms permissions = fs::perms::unknown) {
  std::FILE* const file = open_file(path, "wb");
  if (file == nullptr) return last_error();
  std::error_code error, not_supported;
  if (permissions != fs::perms::unknown) fs::permissions(path, permissions & fs::perms::all, not_supported);
  for (const std::string_view part : parts) {
    if (!part.empty() && std::fwrite(part.data(), 1, part.size(), file) != part.size()) error = last_error();
  }
  return std::fclose(file) == 0 ? error : last_error();
}

std::error_code write_and_rename(const fs::path& path, std::initializer_list<std::string_view> parts,
                                 fs::perms permissions) {
  const size_t thread = std::hash<std::thread::id>()(std::this_thread::get_id());
  const fs::path draft = path.parent_path() / text(".sampan-{}-{:x}", getpid(), thread);
  std::error_code error = write_in_place(draft, parts, permissions), ignored;
  if (!error) fs::rename(draft, path, error);  // On Windows, std::rename would not replace a file.
  if (error) fs::remove(draft, ignored);
  return error;
}

}  // namespace

std::FILE* open_file(const std::filesystem::path& path, std::string_view mode) {
  const std::filesystem::path::string_type letters(mode.begin(), mode.end());
#ifdef _WIN32
  return _wfopen(path.c_str(), letters.c_str());
#else
  return std::fopen(path.c_str(), letters.c_str());
#endif
}

void write_atomically(const std::filesystem::path& path, std::initializer_list<std::string_view> parts) {
  // This fails for a loop of links, and for a link that the system would not let us follow.
  std::error_code error;
  const fs::file_status old = fs::status(path, error);
  if (fs::is_other(old)) {
    error = write_in_place(path, parts);  // Renaming over a pipe or a device would replace it.
  } else if (fs::status_known(old)) {
    error = write_and_rename(followed(path), parts, old.permissions());
  }
  require<Error>(!error, "cannot write {}: {}", path.string(), error.default_error_condition().message());
}

}  // namespace sampan
