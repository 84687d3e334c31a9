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
namespace avx2_vnni {
extern const Dots integers;
}
namespace avx512_vnni {
extern const Dots integers;
}
namespace avx512_bf16 {
extern const Dots bfloats;
}
namespace emulated {
extern const Dots integers, bfloats;
}
namespace neon {
extern const Kernels table;
}
namespace neon_dot {
extern const Dots integers, halves;
}
namespace neon_i8mm {
extern const Dots integers, bfloats;
}
namespace sve {
extern const Kernels table;
extern const Dots bfloats, halves;
}  // namespace sve

namespace {

#ifdef __x86_64__
/// Oldest first.
constexpr std::array<std::string_view, 6> names = {"sse2",   "avx2",        "avx2_vnni",
                                                   "avx512", "avx512_vnni", "avx512_bf16"};
#elif defined(__aarch64__)
constexpr std::array<std::string_view, 4> names = {"neon", "neon_dot", "neon_i8mm", "sve"};
#else
constexpr std::array<std::string_view, 1> names = {"neon"};
#endif

/// The table of an instruction set that adds only narrow products to `base`.
[[maybe_unused]] Kernels extended(Kernels base, const char* name, const Dots& integers,
                                  const Dots* bfloats = nullptr, const Dots* halves = nullptr) {
  base.name = name;
  base.integers = &integers;
  base.bfloats = bfloats;
  base.halves = halves;
  return base;
}

#ifdef __x86_64__
/// A bit of what CPUID's leaf 7 gives in EAX for its subleaf 1. Not every compiler knows these by name.
[[maybe_unused]] bool has_recent_feature(int bit) {
  unsigned features = 0, unused = 0;
  return __get_cpuid_count(7, 1, &features, &unused, &unused, &unused) != 0 && (features >> bit & 1) != 0;
}
#endif

/// Null unless the build has kernels of that name and the CPU runs them.
const Kernels* usable(std::string_view name) {
#ifdef SAMPAN_WITH_SSE2
  if (name == "sse2") return &sse2::table;
#endif
#ifdef SAMPAN_WITH_AVX2
  if (name == "avx2" && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return &avx2::table;
#endif
#ifdef SAMPAN_WITH_AVX2_VNNI
  if (name == "avx2_vnni" && usable("avx2")) {
    static const bool is_there = has_recent_feature(4);
    static const Kernels table = extended(avx2::table, "avx2_vnni", avx2_vnni::integers);
    if (is_there) return &table;
  }
#endif
#ifdef SAMPAN_WITH_AVX512
  if (name == "avx512" && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq")) {
    return &avx512::table;
  }
#endif
#ifdef SAMPAN_WITH_AVX512_VNNI
  if (name == "avx512_vnni" && usable("avx512") && __builtin_cpu_supports("avx512vnni")) {
    static const Kernels table = extended(avx512::table, "avx512_vnni", avx512_vnni::integers);
    return &table;
  }
#endif
#ifdef SAMPAN_WITH_AVX512_BF16
  if (name == "avx512_bf16" && usable("avx512_vnni")) {
    static const bool is_there = has_recent_feature(5);
    static const Kernels table =
        extended(avx512::table, "avx512_bf16", avx512_vnni::integers, &avx512_bf16::bfloats);
    if (is_there) return &table;
  }
#endif
#ifdef SAMPAN_WITH_EMULATED
  if (name == "emulated" && usable("avx2")) {
    static const Kernels table = extended(avx2::table, "emulated", emulated::integers, &emulated::bfloats);
    return &table;
  }
#endif
  [[maybe_unused]] static const ArmFeatures arm = arm_features();
#ifdef SAMPAN_WITH_NEON
  if (name == "neon" && arm.neon) return &neon::table;
#endif
#ifdef SAMPAN_WITH_NEON_DOT
  if (name == "neon_dot" && arm.dot && arm.fp16) {
    static const Kernels table =
        extended(neon::table, "neon_dot", neon_dot::integers, nullptr, &neon_dot::halves);
    return &table;
  }
#endif
#ifdef SAMPAN_WITH_NEON_I8MM
  if (name == "neon_i8mm" && usable("neon_dot") && arm.i8mm && arm.bf16) {
    static const Kernels table =
        extended(neon::table, "neon_i8mm", neon_i8mm::integers, &neon_i8mm::bfloats, &neon_dot::halves);
    return &table;
  }
#endif
#ifdef SAMPAN_WITH_SVE
  // A tile needs vectors of a known length. At 128 bits, as on every core with SVE2 so far, NEON does as
  // much.
  if (name == "sve" && arm.sve_bits == 256 && arm.i8mm && arm.bf16) {
    static const Kernels table =
        extended(sve::table, "sve", *sve::table.integers, &sve::bfloats, &sve::halves);
    return &table;
  }
#endif
  return nullptr;
}

}  // namespace

const Kernels& best() { return best(""); }

const Kernels& best(std::string_view ceiling) {
  // This also finds the one that only test builds have, which is not among `names`.
  if (const Kernels* kernels = usable(ceiling)) return *kernels;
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
