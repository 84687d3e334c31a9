// The frame of a `.sampan` file: a header, and three sections with a checksum each.
#pragma once

#include <array>

#include "formats/source.h"

namespace sampan::formats::native {

/// The weights section starts at a multiple of this, and so does each tensor in it that is as large.
constexpr size_t alignment = 64;

/// A file whose header has been checked.
class Container {
 public:
  enum Section : uint8_t { settings, graph, weights };

  explicit Container(Bytes file);

  /// Throws ModelError unless the section has its checksum.
  Bytes verified(Section section) const;

 private:
  std::array<Bytes, 3> sections_;
  std::array<uint64_t, 3> checksums_{};
};

/// A file with these sections, in the order of Container::Section.
std::string framed(const std::array<std::string_view, 3>& sections);

/// XXH3's 64 bits.
uint64_t checksum(std::string_view bytes);

}  // namespace sampan::formats::native
