// Files in memory, in each system's way.
#pragma once

#include <filesystem>
#include <memory>
#include <span>

namespace sampan {

struct FileContents {
  std::span<const std::byte> bytes;
  std::shared_ptr<const void> owner;
  bool mapped = false;
};

/// Maps a regular file, or reads it if it is small. Throws ModelError with the reason, or MemoryError.
FileContents map_file(const std::filesystem::path& path);

/// Drops from memory the pages that lie wholly inside these bytes of a mapping. They come back from the file
/// if touched again.
void release_pages(std::span<const std::byte> bytes);

}  // namespace sampan
