#include "formats/words.h"

#include <algorithm>

#include "core/utf8.h"

namespace sampan::formats {

std::string_view take_word(std::string_view& words, char separator) {
  const std::string_view word = words.substr(0, words.find(separator));
  words.remove_prefix(std::min(word.size() + 1, words.size()));
  return word;
}

std::string shown(std::string_view name) {
  constexpr size_t longest = 256;
  return name.size() <= longest ? escaped(name) : escaped(name.substr(0, longest)) + "...";
}

}  // namespace sampan::formats
