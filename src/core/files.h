#pragma once

#include <cstdio>
#include <filesystem>
#include <string_view>

namespace sampan {

/// std::fopen, for any name on Windows too. There a path's `string()` is UTF-8, and its `c_str()` is wide.
std::FILE* open_file(const std::filesystem::path& path, std::string_view mode);

/// Afterwards `path` is as it was before, or holds all of `parts`. A symbolic link is written through, and a
/// file that is replaced keeps its permissions.
void write_atomically(const std::filesystem::path& path, std::initializer_list<std::string_view> parts);

}  // namespace sampan
