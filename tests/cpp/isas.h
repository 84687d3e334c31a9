#pragma once

#include <string>
#include <vector>

#include "core/error.h"
#include "kernels/dispatch.h"
#include "kernels/kernels.h"

namespace sampan {

/// The instruction sets that this build has and this CPU runs.
inline std::vector<std::string> usable_isas() {
  std::vector<std::string> isas;
  for (const char* isa : {"sse2", "avx2", "avx2_vnni", "avx512", "avx512_vnni", "avx512_bf16", "neon",
                          "neon_dot", "neon_i8mm", "sve"}) {
    try {
      if (kernels::best(isa).name == std::string(isa)) isas.emplace_back(isa);
    } catch (const Error&) {
    }
  }
  return isas;
}

}  // namespace sampan
