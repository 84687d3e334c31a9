// What a build holds. The trimmed library compiles again the few files that include this, with SAMPAN_KEPT
// set to the names of the parts that its models need. They then mention no other part, and the linker drops
// the rest.
#pragma once

#include "core/error.h"

namespace sampan::trimmed {

/// Whether the build has `part`, such as the op "conv". Only the compiler asks, so files may differ in the
/// answer.
consteval bool keeps([[maybe_unused]] std::string_view part) {
#ifdef SAMPAN_KEPT
  constexpr std::string_view kept[] = {SAMPAN_KEPT};
  for (const std::string_view name : kept) {
    if (name == part) return true;
  }
  return false;
#else
  return true;
#endif
}

/// `parts` has a line feed before each.
[[noreturn]] inline void refuse(std::string_view parts) {
  fail<UnsupportedError>("this build of Sampan was trimmed for other models (SAMPAN_TRIM_FOR), and lacks:{}",
                         parts);
}

}  // namespace sampan::trimmed
