#include "kernels/cpu.h"

#ifdef __x86_64__

#include <cpuid.h>

namespace sampan::kernels {

CpuFeatures cpu_features() {
  // Not every compiler knows by name the features in leaf 7, subleaf 1, which stay 0 on a CPU without it.
  unsigned recent = 0, signature = 0, unused = 0;
  __get_cpuid_count(7, 1, &recent, &unused, &unused, &unused);
  __get_cpuid(1, &signature, &unused, &unused, &unused);
  const unsigned family = (signature >> 8 & 0xF) + (signature >> 20 & 0xFF);

  CpuFeatures cpu;
  cpu.avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  cpu.avx2_vnni = cpu.avx2 && (recent >> 4 & 1) != 0;
  cpu.avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
               __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq");
  cpu.avx512_vnni = cpu.avx512 && __builtin_cpu_supports("avx512vnni");
  cpu.avx512_bf16 = cpu.avx512_vnni && (recent >> 5 & 1) != 0;
  // From family 0x19 (Zen 3) on, AMD's cores have two adders beside two multipliers, and can feed all four.
  cpu.separate_adders = __builtin_cpu_is("amd") && family >= 0x19;
  return cpu;
}

}  // namespace sampan::kernels

#elif defined(__APPLE__)

#include <sys/sysctl.h>

namespace sampan::kernels {

CpuFeatures cpu_features() {
  const auto has = [](const char* name) {
    int value = 0;
    size_t size = sizeof value;
    return sysctlbyname(name, &value, &size, nullptr, 0) == 0 && value != 0;
  };
  return {.neon = true,
          .dot = has("hw.optional.arm.FEAT_DotProd"),
          .fp16 = has("hw.optional.arm.FEAT_FP16"),
          .i8mm = has("hw.optional.arm.FEAT_I8MM"),
          .bf16 = has("hw.optional.arm.FEAT_BF16")};
}

}  // namespace sampan::kernels

#elif defined(_WIN32)

#include <windows.h>

namespace sampan::kernels {

CpuFeatures cpu_features() {
  // The numbers of PF_ARM_V82_DP, V82_FP16, V82_I8MM and V86_BF16, which older headers lack.
  const auto has = [](DWORD feature) { return IsProcessorFeaturePresent(feature) != 0; };
  return {.neon = true, .dot = has(43), .fp16 = has(67), .i8mm = has(66), .bf16 = has(68)};
}

}  // namespace sampan::kernels

#else  // Linux and Android. The bits are those of <asm/hwcap.h>, where older headers lack some.

#include <sys/auxv.h>
#include <sys/prctl.h>

namespace sampan::kernels {

CpuFeatures cpu_features() {
  const auto has = [](unsigned long word, int bit) { return (getauxval(word) >> bit & 1) != 0; };
#ifdef __arm__
  return {.neon = has(AT_HWCAP, 12)};
#else
  constexpr int get_sve_length = 51;
  const int length = has(AT_HWCAP, 22) ? prctl(get_sve_length, 0, 0, 0, 0) : -1;
  return {.neon = true,
          .dot = has(AT_HWCAP, 20),
          .fp16 = has(AT_HWCAP, 10),
          .i8mm = has(AT_HWCAP2, 13),
          .bf16 = has(AT_HWCAP2, 14),
          .sve_bits = length < 0 ? 0 : (length & 0xFFFF) * 8};
#endif
}

}  // namespace sampan::kernels

#endif
