// What a build holds. The trimmed library (cmake/Trimmed.cmake) is compiled with a list of the parts that its
// models need. Its code then mentions no other part, and so the linker drops those.
#pragma once

#include <string_view>

namespace sampan::trimmed {

/// Whether the build has `part`: an op by its name, or something that optimize/parts.cpp names.
constexpr bool keeps([[maybe_unused]] std::string_view part) {
#ifdef SAMPAN_KEPT_PARTS
  constexpr std::string_view kept[] = {
#include SAMPAN_KEPT_PARTS
  };
  for (const std::string_view name : kept) {
    if (name == part) return true;
  }
  return false;
#else
  return true;
#endif
}

/// Throws UnsupportedError. `parts` has a line feed before each.
[[noreturn]] void refuse(std::string_view parts);
/// The same for one op.
[[noreturn]] void refuse_op(std::string_view name);

}  // namespace sampan::trimmed
