#include "formats/import/signature.h"

#include <algorithm>

#include "formats/words.h"

namespace sampan::formats {

Signature::Signature(std::string_view notation) {
  enum { in_operands, in_others, in_outputs } part = in_operands;
  while (!notation.empty()) {
    std::string_view word = take_word(notation, ' ');
    if (word.empty()) continue;
    if (word == ";") {
      part = in_others;
    } else if (word == "->") {
      part = in_outputs;
    } else if (part == in_outputs) {
      outputs.push_back(word);
    } else {
      Argument argument{.name = take_word(word, '=')};
      while (!word.empty()) argument.spellings.push_back(take_word(word, '|'));
      argument.spellings.push_back(argument.name);
      arguments.push_back(std::move(argument));
      if (part == in_operands) ++operand_count;
    }
  }
  if (outputs.empty()) outputs = {"Out"};
}

bool Signature::mentions(std::string_view spelling) const {
  return std::ranges::any_of(arguments, [&](const Argument& argument) {
    return std::ranges::count(argument.spellings, spelling) > 0;
  });
}

}  // namespace sampan::formats
