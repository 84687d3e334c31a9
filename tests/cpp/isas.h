#pragma once

#include <string>
#include <vector>

#include "core/error.h"
#include "kernels/dispatch.h"
#include "kernels/kernels.h"

namespace sampan {

/// Those of `names` that this build has and this CPU runs.
inline std::vector<std::string> usable_among(std::initializer_list<const char*> names) {
  std::vector<std::string> isas;
  for (const char* isa : names) {
    try {
      if (kernels::best(isa).name == std::string(isa)) isas.emplace_back(isa);
    } catch (const Error&) {
    }
  }
  return isas;
}

/// The instruction sets that differ in float32.
inline std::vector<std::string> usable_isas() {
  return usable_among({"sse2", "avx2", "avx512", "neon", "sve"});
}

/// Those that differ in narrower numbers.
inline std::vector<std::string> usable_narrow_isas() {
  return usable_among({"sse2", "avx2", "emulated", "avx2_vnni", "avx512", "avx512_vnni", "avx512_bf16",
                       "neon", "neon_dot", "neon_i8mm", "sve"});
}

}  // namespace sampan
