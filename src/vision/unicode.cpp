#include "vision/unicode.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/utf8.h"

namespace sampan::vision {
namespace {

enum class Kind : uint8_t { left, right, digit, separator, neutral };

Kind kind_of(int code) {
  const auto within = [&](int first, int last) { return code >= first && code <= last; };
  if (within('0', '9') || within(0x660, 0x669) || within(0x66B, 0x66C) || within(0x6F0, 0x6F9))
    return Kind::digit;
  if (code == ',' || code == '.' || code == '/' || code == ':' || code == 0x60C) return Kind::separator;
  if (within(0x590, 0x8FF) || within(0xFB1D, 0xFDFF) || within(0xFE70, 0xFEFC)) return Kind::right;
  if (within('A', 'Z') || within('a', 'z')) return Kind::left;
  return code < 0xC0 || code == 0xD7 || code == 0xF7 || within(0x2000, 0x2BFF) ? Kind::neutral : Kind::left;
}

struct Character {
  std::string_view bytes;
  Kind kind;
  /// Odd levels run from right to left.
  int level = 0;
};

/// Rules W4, W7, N1, N2, I1 and I2 of the algorithm.
void set_levels(std::vector<Character>& line, Kind base) {
  for (size_t i = 0; i < line.size(); ++i) {
    if (line[i].kind != Kind::separator) continue;
    const bool in_number =
        i > 0 && i + 1 < line.size() && line[i - 1].kind == Kind::digit && line[i + 1].kind == Kind::digit;
    line[i].kind = in_number ? Kind::digit : Kind::neutral;
  }
  Kind letter = base;
  for (Character& character : line) {
    if (character.kind == Kind::left || character.kind == Kind::right) letter = character.kind;
    if (character.kind == Kind::digit && letter == Kind::left) character.kind = Kind::left;
  }
  const auto side = [](const Character& c) { return c.kind == Kind::left ? Kind::left : Kind::right; };
  const auto is_neutral = [](const Character& c) { return c.kind == Kind::neutral; };
  for (auto first = line.begin(); (first = std::find_if(first, line.end(), is_neutral)) != line.end();) {
    const auto last = std::find_if_not(first, line.end(), is_neutral);
    const Kind before = first == line.begin() ? base : side(first[-1]);
    const Kind after = last == line.end() ? base : side(*last);
    for (; first != last; ++first) first->kind = before == after ? before : base;
  }
  for (Character& character : line) {
    const bool outermost = character.kind == Kind::left && base == Kind::left;
    character.level = character.kind == Kind::right ? 1 : (outermost ? 0 : 2);
  }
}

}  // namespace

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    if (take_character(text) < 0) return false;
  }
  return true;
}

std::string in_writing_order(std::string_view text) {
  std::vector<Character> line;
  while (!text.empty()) {
    const std::string_view rest = text;
    const Kind kind = kind_of(take_character(text));
    line.push_back({rest.substr(0, rest.size() - text.size()), kind});
  }
  const auto letter = std::find_if(line.begin(), line.end(), [](const Character& character) {
    return character.kind == Kind::left || character.kind == Kind::right;
  });
  set_levels(line, letter == line.end() ? Kind::left : letter->kind);
  for (int level = 2; level > 0; --level) {
    const auto is_inside = [&](const Character& character) { return character.level >= level; };
    for (auto first = line.begin(); (first = std::find_if(first, line.end(), is_inside)) != line.end();) {
      const auto last = std::find_if_not(first, line.end(), is_inside);
      std::reverse(first, last);
      first = last;
    }
  }
  std::string result;
  for (const Character& character : line) result += character.bytes;
  return result;
}

}  // namespace sampan::vision
