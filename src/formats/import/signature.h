// A rule's signature, taken apart. See translate.h for the notation.
#pragma once

#include <string_view>
#include <vector>

namespace sampan::formats {

struct Signature {
  struct Argument {
    std::string_view name;
    /// In order of precedence, ending with `name`.
    std::vector<std::string_view> spellings;
  };

  explicit Signature(std::string_view notation);

  /// Whether a slot or an attribute has a mention.
  bool mentions(std::string_view spelling) const;

  /// The operands, then the others.
  std::vector<Argument> arguments;
  size_t operand_count = 0;
  std::vector<std::string_view> outputs;
};

}  // namespace sampan::formats
