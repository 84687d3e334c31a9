#include "formats/native/container.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <bit>

#include "formats/native/native.h"

namespace sampan::formats::native {
namespace {

static_assert(std::endian::native == std::endian::little, "files are little-endian, and used in place");

constexpr std::string_view magic = "\x89SAMPAN\n";

struct Header {
  char magic[8];
  uint64_t version;
  struct {
    uint64_t size, checksum;
  } sections[3];
};

size_t padding_after(size_t size) { return (alignment - size % alignment) % alignment; }

}  // namespace

// The last byte is left out, so that a file whose line ends were changed gets an error that says so.
bool is_native(Bytes bytes) { return as_text(bytes).starts_with(magic.substr(0, magic.size() - 1)); }

uint64_t checksum(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

Container::Container(Bytes file) {
  // Only the first two fields are common to all versions.
  Cursor start(file);
  require<ModelError>(as_text(start.take(magic.size())) == magic,
                      "the file is damaged: its line ends were changed, as when it is copied as text");
  const auto found = start.read<uint64_t>();
  // So large a number is damage rather than a later version.
  require<ModelError>(found > 0 && found < 1 << 16, "the file is damaged: its header has no valid version");
  require<UnsupportedError>(
      found <= version,
      "this is version {} of the .sampan format, and this release of Sampan reads no newer "
      "than version {}: upgrade Sampan, or run `sampan opt` again on the original model",
      found, version);

  Cursor cursor(file);
  const auto header = cursor.read<Header>();
  for (const Section section : {settings, graph, weights}) {
    const Bytes gap = cursor.take(section == weights ? padding_after(file.size() - cursor.rest().size()) : 0);
    require<ModelError>(std::ranges::count(gap, std::byte{0}) == std::ssize(gap),
                        "the file is damaged before its weights");
    sections_[section] = cursor.take(header.sections[section].size);
    checksums_[section] = header.sections[section].checksum;
  }
  require<ModelError>(cursor.rest().empty(), "the file is damaged: {} bytes follow its end",
                      cursor.rest().size());
}

Bytes Container::verified(Section section) const {
  constexpr const char* names[] = {"settings", "graph", "weights"};
  require<ModelError>(checksum(as_text(sections_[section])) == checksums_[section],
                      "the file is damaged: the checksum of its {} is wrong", names[section]);
  return sections_[section];
}

std::string framed(const std::array<std::string_view, 3>& sections) {
  Header header{.version = version};
  magic.copy(header.magic, magic.size());
  size_t size = sizeof(header) + alignment;
  for (size_t i = 0; i < sections.size(); ++i) {
    header.sections[i] = {sections[i].size(), checksum(sections[i])};
    size += sections[i].size();
  }
  std::string file;
  file.reserve(size);
  file.append(reinterpret_cast<const char*>(&header), sizeof(header));
  file.append(sections[Container::settings]).append(sections[Container::graph]);
  file.append(padding_after(file.size()), '\0').append(sections[Container::weights]);
  return file;
}

}  // namespace sampan::formats::native
