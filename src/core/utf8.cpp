#include "core/utf8.h"

#include <bit>

#include <algorithm>

#include "core/error.h"

namespace sampan {

int take_character(std::string_view& text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  text.remove_prefix(1);
  const int length = std::countl_one(lead);
  if (length == 0) return lead;
  if (length == 1 || length > 4 || std::ssize(text) < length - 1) return -1;
  int code = lead & (0x7f >> length);
  for (const char byte : text.substr(0, length - 1)) {
    if ((byte & 0xc0) != 0x80) return -1;
    code = code << 6 | (byte & 0x3f);
  }
  // Below these lie needlessly long forms of shorter characters.
  constexpr int least[] = {0, 0, 0x80, 0x800, 0x10000};
  if (code < least[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) return -1;
  text.remove_prefix(length - 1);
  return code;
}

std::string escaped(std::string_view bytes) {
  if (std::ranges::all_of(bytes, [](char byte) { return byte >= 0x20 && byte < 0x7f; }))
    return std::string(bytes);
  std::string result;
  while (!bytes.empty()) {
    const std::string_view start = bytes;
    const int code = take_character(bytes);
    const bool printable = code >= 0x20 && (code < 0x7f || code >= 0xa0);
    for (const char byte : start.substr(0, start.size() - bytes.size())) {
      result += printable ? std::string(1, byte) : text("\\x{:02x}", byte & 0xff);
    }
  }
  return result;
}

}  // namespace sampan
