// Telling Paddle's formats apart by their first bytes.
#include "formats/parse/parse.h"

#include "core/trimmed.h"

namespace sampan::formats {

Program parse(const Source& file) {
  const std::string_view bytes = as_text(file.bytes());
  require<ModelError>(!bytes.empty(), "the file is empty");
  // A ProgramDesc starts with a line feed, and its next byte may be a brace; but then comes the field `idx`.
  const size_t start = bytes.find_first_not_of(" \t\r\n");
  const bool has_block_index = bytes.substr(0, 8).find('\x08') != std::string_view::npos;
  if (start != std::string_view::npos && bytes[start] == '{' && !has_block_index) {
    if constexpr (!trimmed::keeps("pir_reader")) trimmed::refuse("\n  the reader of .json files");
    return parse_pir(file.bytes());
  }
  if (bytes[0] == '\n') {
    if constexpr (!trimmed::keeps("program_desc_reader")) trimmed::refuse("\n  the reader of .pdmodel files");
    return parse_program_desc(file.bytes());
  }
  // A `.nb` file starts with a small version of two bytes, and then the name of a release.
  if (bytes.size() > 2 && bytes[1] == 0 && bytes[2] > ' ') {
    if constexpr (!trimmed::keeps("lite_reader")) trimmed::refuse("\n  the reader of .nb files");
    return parse_lite(file);
  }
  // gzip, zip, bzip2, xz and Zstandard.
  for (const std::string_view magic : {"\x1f\x8b", "PK\3\4", "BZh", "\3757zXZ", "\x28\xb5\x2f\xfd"}) {
    require<ModelError>(!bytes.starts_with(magic),
                        "this is a compressed archive: unpack it, or make it a plain .tar");
  }
  fail<ModelError>("this is not the graph of a Paddle model (.json, .pdmodel or .nb), nor a .sampan file");
}

}  // namespace sampan::formats
