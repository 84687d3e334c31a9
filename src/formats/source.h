// The bytes of a model's files.
#pragma once

#include <cstring>
#include <filesystem>
#include <span>

#include "core/elements.h"
#include "core/error.h"

namespace sampan::formats {

using Bytes = std::span<const std::byte>;

inline std::string_view as_text(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// A file's contents, or a buffer of the caller's. Copies share it.
class Source {
 public:
  /// Borrows `bytes`.
  explicit Source(Bytes bytes) : bytes_(bytes) {}
  /// Maps or reads a file. Throws ModelError if that fails, or if it holds a Git LFS pointer.
  explicit Source(const std::filesystem::path& path);

  Bytes bytes() const { return bytes_; }
  /// Shares the file, but holds only `bytes`, which lie in `bytes()`.
  Source part(Bytes bytes) const {
    Source result = *this;
    result.bytes_ = bytes;
    return result;
  }
  /// A tensor over `elements`, which lie in `bytes()`. When its last copy goes, so do its pages of a mapping.
  Tensor tensor(DType dtype, const Shape& shape, Bytes elements) const;
  /// Throws ModelError if the bytes are a Git LFS pointer.
  void refuse_lfs_pointer() const;

 private:
  Bytes bytes_;
  std::shared_ptr<const void> owner_;
  bool mapped_ = false;
};

/// Reads little-endian fields one after another, and throws ModelError at the end of the bytes.
class Cursor {
 public:
  explicit Cursor(Bytes bytes) : rest_(bytes) {}

  Bytes rest() const { return rest_; }

  Bytes take(uint64_t count) {
    require<ModelError>(count <= rest_.size(), "the file is truncated: {} bytes are needed where {} are left",
                        count, rest_.size());
    const Bytes taken = rest_.first(count);
    rest_ = rest_.subspan(count);
    return taken;
  }

  template <class T>
  T read() {
    T value;
    std::memcpy(&value, take(sizeof(T)).data(), sizeof(T));
    return value;
  }

 private:
  Bytes rest_;
};

}  // namespace sampan::formats
