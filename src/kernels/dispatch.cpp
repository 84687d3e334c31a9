#include "kernels/dispatch.h"

#include <algorithm>
#include <array>
#include <vector>

#include "core/error.h"
#include "kernels/cpu.h"
#include "kernels/kernels.h"

namespace sampan::kernels {

// What each instruction set's build of simd/ defines. SAMPAN_WITH_* says which of them this build has.
#define SAMPAN_DECLARE(isa)                    \
  namespace isa {                              \
  extern const Kernels table;                  \
  extern const Dots integers, bfloats, halves; \
  }
SAMPAN_DECLARE(sse2)
SAMPAN_DECLARE(avx2)
SAMPAN_DECLARE(avx2_vnni)
SAMPAN_DECLARE(avx512)
SAMPAN_DECLARE(avx512_vnni)
SAMPAN_DECLARE(avx512_bf16)
SAMPAN_DECLARE(emulated)
SAMPAN_DECLARE(neon)
SAMPAN_DECLARE(neon_dot)
SAMPAN_DECLARE(neon_i8mm)
SAMPAN_DECLARE(sve)

namespace {

/// The ceilings that users may name, oldest first.
#ifdef __x86_64__
constexpr std::array names = {"sse2", "avx2", "avx2_vnni", "avx512", "avx512_vnni", "avx512_bf16"};
#elif defined(__aarch64__)
constexpr std::array names = {"neon", "neon_dot", "neon_i8mm", "sve"};
#else
constexpr std::array names = {"neon"};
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

/// The tables that the build has and the CPU runs.
std::vector<Kernels> find_usable() {
  [[maybe_unused]] const CpuFeatures cpu = cpu_features();
  std::vector<Kernels> all;
#ifdef SAMPAN_WITH_SSE2
  all.push_back(sse2::table);
#endif
#ifdef SAMPAN_WITH_AVX2
  if (cpu.avx2) all.push_back(avx2::table);
#endif
#ifdef SAMPAN_WITH_AVX2_VNNI
  if (cpu.avx2_vnni) all.push_back(extended(avx2::table, "avx2_vnni", avx2_vnni::integers));
#endif
#ifdef SAMPAN_WITH_AVX512
  if (cpu.avx512) all.push_back(avx512::table);
#endif
#ifdef SAMPAN_WITH_AVX512_VNNI
  if (cpu.avx512_vnni) all.push_back(extended(avx512::table, "avx512_vnni", avx512_vnni::integers));
#endif
#ifdef SAMPAN_WITH_AVX512_BF16
  if (cpu.avx512_bf16)
    all.push_back(extended(avx512::table, "avx512_bf16", avx512_vnni::integers, &avx512_bf16::bfloats));
#endif
#ifdef SAMPAN_WITH_EMULATED
  if (cpu.avx2) all.push_back(extended(avx2::table, "emulated", emulated::integers, &emulated::bfloats));
#endif
#ifdef SAMPAN_WITH_NEON
  if (cpu.neon) all.push_back(neon::table);
#endif
#ifdef SAMPAN_WITH_NEON_DOT
  if (cpu.dot && cpu.fp16)
    all.push_back(extended(neon::table, "neon_dot", neon_dot::integers, nullptr, &neon_dot::halves));
#endif
#ifdef SAMPAN_WITH_NEON_I8MM
  if (cpu.dot && cpu.fp16 && cpu.i8mm && cpu.bf16)
    all.push_back(
        extended(neon::table, "neon_i8mm", neon_i8mm::integers, &neon_i8mm::bfloats, &neon_dot::halves));
#endif
#ifdef SAMPAN_WITH_SVE
  // A tile needs vectors of a known length. At 128 bits, as on every SVE2 core so far, NEON does as much.
  if (cpu.sve_bits == 256 && cpu.i8mm && cpu.bf16)
    all.push_back(extended(sve::table, "sve", *sve::table.integers, &sve::bfloats, &sve::halves));
#endif
  return all;
}

/// Null unless the build has kernels of that name and the CPU runs them.
const Kernels* usable(std::string_view name) {
  // Never destroyed, since a thread may still be running a model while the process exits.
  static const auto& all = *new std::vector(find_usable());
  const auto found = std::ranges::find(all, name, &Kernels::name);
  return found == all.end() ? nullptr : &*found;
}

}  // namespace

const Kernels& best(std::string_view ceiling) {
  // This also finds "emulated", which only test builds have and which is not among `names`.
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

}  // namespace sampan::kernels
