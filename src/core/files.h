#pragma once

#include <filesystem>
#include <string_view>

namespace sampan {

/// Afterwards `path` is as it was before, or holds all of `parts`.
void write_atomically(const std::filesystem::path& path, std::initializer_list<std::string_view> parts);

}  // namespace sampan
