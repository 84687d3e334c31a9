#include "kernels/dispatch.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

#include <algorithm>
#include <array>

#include "core/error.h"
#include "kernels/arm.h"
#include "kernels/kernels.h"

namespace sampan::kernels {

namespace sse2 {
extern const Kernels table;
}
namespace avx2 {
extern const Kernels table;
}
namespace avx512 {
extern const Kernels table;
}
namespace neon {
extern const Kernels table;
}
namespace sve {
extern const Kernels table;
}

namespace {

#ifdef __x86_64__
/// Oldest first. Those that add only integer or 16-bit arithmetic bring nothing to float32.
constexpr std::array<std::string_view, 6> names = {"sse2",   "avx2",        "avx2_vnni",
                                                   "avx512", "avx512_vnni", "avx512_bf16"};
#elif defined(__aarch64__)
constexpr std::array<std::string_view, 4> names = {"neon", "neon_dot", "neon_i8mm", "sve"};
#else
constexpr std::array<std::string_view, 1> names = {"neon"};
#endif

/// Null unless the build has kernels of that name and the CPU runs them.
const Kernels* usable(std::string_view name) {
#ifdef SAMPAN_WITH_SSE2
  if (name == "sse2") return &sse2::table;
#endif
#ifdef SAMPAN_WITH_AVX2
  if (name == "avx2" && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return &avx2::table;
#endif
#ifdef SAMPAN_WITH_AVX512
  if (name == "avx512" && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq")) {
    return &avx512::table;
  }
#endif
  [[maybe_unused]] const ArmFeatures arm = arm_features();
#ifdef SAMPAN_WITH_NEON
  if (name == "neon" && arm.neon) return &neon::table;
#endif
#ifdef SAMPAN_WITH_SVE
  // A tile needs vectors of a known length. At 128 bits, as on every core with SVE2 so far, NEON does as
  // much.
  if (name == "sve" && arm.sve_bits == 256 && arm.i8mm && arm.bf16) return &sve::table;
#endif
  return nullptr;
}

}  // namespace

const Kernels& best() { return best(""); }

const Kernels& best(std::string_view ceiling) {
  auto name = ceiling.empty() ? names.rbegin() : std::find(names.rbegin(), names.rend(), ceiling);
  if (name == names.rend()) {
    std::string known;
    for (const std::string_view each : names) known += text(known.empty() ? "{}" : ", {}", each);
    fail("there is no instruction set \"{}\" for this processor; the choices are {}", ceiling, known);
  }
  for (; name != names.rend(); ++name) {
    if (const Kernels* kernels = usable(*name)) return *kernels;
  }
  fail<UnsupportedError>("this build has no kernels that this CPU runs{}",
                         ceiling.empty() ? "" : " at that isa");
}

const Kernels& baseline() {
  for (const std::string_view name : names) {
    if (const Kernels* kernels = usable(name)) return *kernels;
  }
  return best();
}

bool has_separate_adders() {
#ifdef __x86_64__
  // From family 0x19 (Zen 3) on, AMD's cores have two adders beside two multipliers, and can feed all four.
  unsigned signature = 0, unused = 0;
  return __builtin_cpu_is("amd") && __get_cpuid(1, &signature, &unused, &unused, &unused) != 0 &&
         (signature >> 8 & 0xF) + (signature >> 20 & 0xFF) >= 0x19;
#else
  return false;
#endif
}

}  // namespace sampan::kernels
