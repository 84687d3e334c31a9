// The vector type of the instruction set that is being compiled, and the few operations that need intrinsics.
// Everything is in that set's own namespace, and uses no inline code of the standard library.
#pragma once

#include "kernels/kernels.h"

#ifdef __x86_64__
#include <immintrin.h>
#elif defined(__ARM_FEATURE_SVE)
#include <arm_sve.h>
#else
#include <arm_neon.h>
#endif

#define SAMPAN_UNROLL _Pragma("GCC unroll 36")
#define SAMPAN_INLINE [[gnu::always_inline]] inline
#define SAMPAN_LAMBDA __attribute__((always_inline))

namespace sampan::kernels::SAMPAN_ISA {

#if defined(__AVX512F__)
constexpr int lanes = 16, registers = 32;
#elif defined(__AVX2__)
constexpr int lanes = 8, registers = 16;
#elif defined(__ARM_FEATURE_SVE)
constexpr int lanes = __ARM_FEATURE_SVE_BITS / 32, registers = 32;
#elif defined(__aarch64__)
constexpr int lanes = 4, registers = 32;
#else
constexpr int lanes = 4, registers = 16;
#endif

using Vec = float __attribute__((vector_size(lanes * 4)));
using IntVec = int32_t __attribute__((vector_size(lanes * 4)));

/// 1.5 * 2^23. Adding it to a small number rounds that to the nearest integer, which then fills the low bits.
constexpr float rounder = 12582912;

template <int n>
struct Count {
  static constexpr int value = n;
};

SAMPAN_INLINE constexpr int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
SAMPAN_INLINE constexpr int64_t most(int64_t a, int64_t b) { return a > b ? a : b; }

SAMPAN_INLINE Vec splat(float x) { return x - Vec{}; }

#ifdef __arm__
// GCC would take memcpy's bytes through the general registers.
SAMPAN_INLINE Vec load(const void* from) { return Vec(vld1q_u8(static_cast<const uint8_t*>(from))); }
SAMPAN_INLINE void store(void* to, Vec v) { vst1q_u8(static_cast<uint8_t*>(to), uint8x16_t(v)); }
#else
SAMPAN_INLINE Vec load(const void* from) {
  Vec v;
  __builtin_memcpy(&v, from, sizeof v);
  return v;
}

SAMPAN_INLINE void store(void* to, Vec v) { __builtin_memcpy(to, &v, sizeof v); }
#endif

SAMPAN_INLINE IntVec lane_numbers() {
  IntVec numbers{};
  SAMPAN_UNROLL
  for (int i = 0; i < lanes; ++i) numbers[i] = i;
  return numbers;
}

/// The first `count` lanes, from 0 to all of them. The others load as zero, and their memory is not touched.
struct Part {
#if defined(__AVX512F__)
  __mmask16 mask;
  SAMPAN_INLINE explicit Part(int64_t count) : mask(count >= lanes ? 0xFFFF : (1U << most(count, 0)) - 1) {}
  SAMPAN_INLINE Vec load(const void* from) const { return _mm512_maskz_loadu_ps(mask, from); }
  SAMPAN_INLINE void store(void* to, Vec v) const { _mm512_mask_storeu_ps(to, mask, v); }
#elif defined(__ARM_FEATURE_SVE)
  int64_t count;
  SAMPAN_INLINE explicit Part(int64_t first) : count(first) {}
  SAMPAN_INLINE svbool_t mask() const { return svwhilelt_b32_s64(0, count); }
  SAMPAN_INLINE Vec load(const void* from) const {
    return svld1_f32(mask(), static_cast<const float*>(from));
  }
  SAMPAN_INLINE void store(void* to, Vec v) const { svst1_f32(mask(), static_cast<float*>(to), v); }
#else
  int64_t count;
  SAMPAN_INLINE explicit Part(int64_t first) : count(first) {}
  SAMPAN_INLINE Vec load(const void* from) const {
    return count >= lanes ? SAMPAN_ISA::load(from) : load_some(from, count);
  }
  SAMPAN_INLINE void store(void* to, Vec v) const {
    if (count >= lanes) return SAMPAN_ISA::store(to, v);
    store_some(static_cast<char*>(to), v, count);
  }

  SAMPAN_INLINE static Vec load_some(const void* from, int64_t count) {
#if defined(__AVX2__)
    return _mm256_maskload_ps(static_cast<const float*>(from),
                              __m256i(lane_numbers() < static_cast<int>(most(count, 0))));
#else
    float x = 0, y = 0, z = 0;
    const char* bytes = static_cast<const char*>(from);
    if (count > 0) __builtin_memcpy(&x, bytes, 4);
    if (count > 1) __builtin_memcpy(&y, bytes + 4, 4);
    if (count > 2) __builtin_memcpy(&z, bytes + 8, 4);
    return Vec{x, y, z, 0};
#endif
  }

  /// In halves, since AVX2's masked store is very slow on AMD.
  SAMPAN_INLINE static void store_some(char* to, Vec v, int64_t count) {
    if (count <= 0) return;
    auto rest = __builtin_shufflevector(v, v, 0, 1, 2, 3);
#if defined(__AVX2__)
    if (count & 4) {
      __builtin_memcpy(to, &rest, 16);
      to += 16;
      rest = __builtin_shufflevector(v, v, 4, 5, 6, 7);
    }
#endif
    if (count & 2) {
      __builtin_memcpy(to, &rest, 8);
      to += 8;
      rest = __builtin_shufflevector(rest, rest, 2, 3, 2, 3);
    }
    if (count & 1) __builtin_memcpy(to, &rest, 4);
  }
#endif
};

/// All lanes, with the interface of Part.
struct Whole {
  SAMPAN_INLINE Vec load(const void* from) const { return SAMPAN_ISA::load(from); }
  SAMPAN_INLINE void store(void* to, Vec v) const { SAMPAN_ISA::store(to, v); }
};

/// Calls `f(index, part)` for each vector of `count` elements.
template <class F>
SAMPAN_INLINE void for_vectors(int64_t count, const F& f) {
  int64_t i = 0;
  for (; i + lanes <= count; i += lanes) f(i, Whole{});
  if (i < count) f(i, Part(count - i));
}

/// Both give `x` if either is NaN, as x86's instructions do.
#if defined(__AVX512F__)
SAMPAN_INLINE Vec at_least(Vec x, Vec low) { return _mm512_maskz_max_ps(0xFFFF, low, x); }
SAMPAN_INLINE Vec at_most(Vec x, Vec high) { return _mm512_maskz_min_ps(0xFFFF, high, x); }
#elif defined(__AVX2__)
SAMPAN_INLINE Vec at_least(Vec x, Vec low) { return _mm256_max_ps(low, x); }
SAMPAN_INLINE Vec at_most(Vec x, Vec high) { return _mm256_min_ps(high, x); }
#elif defined(__x86_64__)
SAMPAN_INLINE Vec at_least(Vec x, Vec low) { return _mm_max_ps(low, x); }
SAMPAN_INLINE Vec at_most(Vec x, Vec high) { return _mm_min_ps(high, x); }
#else
SAMPAN_INLINE Vec at_least(Vec x, Vec low) { return low > x ? low : x; }
SAMPAN_INLINE Vec at_most(Vec x, Vec high) { return high < x ? high : x; }
#endif

/// NaN stays NaN.
SAMPAN_INLINE Vec clamp(Vec x, Vec low, Vec high) {
#if defined(__x86_64__)
  return at_most(at_least(x, low), high);
#elif defined(__ARM_FEATURE_SVE)
  return svmin_f32_x(svptrue_b32(), svmax_f32_x(svptrue_b32(), x, low), high);
#else
  return vminq_f32(vmaxq_f32(x, low), high);
#endif
}

/// Makes the compiler hold `v` in a register, where it would rather load it again for each use.
SAMPAN_INLINE void pin([[maybe_unused]] Vec& v) {
#ifdef __x86_64__
  asm("" : "+v"(v));
#endif
}

/// Loads `count` neighbouring vectors, and holds them in registers.
template <int count>
SAMPAN_INLINE void load_pinned(const float* from, Vec (&to)[count]) {
  SAMPAN_UNROLL
  for (int v = 0; v < count; ++v) {
    to[v] = load(from + v * lanes);
    pin(to[v]);
  }
}

/// sum += a * b, in the register that `sum` is in. With every register taken, GCC's own choice of the
/// instruction's form shuffles the sums about and spills one.
SAMPAN_INLINE void accumulate(Vec& sum, Vec a, Vec b) {
#ifdef __AVX2__
  asm("vfmadd231ps %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
#elif defined(__arm__)
  asm volatile("vmla.f32 %q0, %q1, %q2" : "+w"(sum) : "w"(a), "w"(b));
#else
  sum += a * b;
#endif
}

/// Keeps the compiler from hoisting later loads above this point, which would spill registers.
SAMPAN_INLINE void fence_loads() { asm volatile("" ::: "memory"); }

/// A vector whose lane i is lane `pick(i)` of `a` followed by `b`.
template <class Pick>
SAMPAN_INLINE Vec shuffle(Vec a, Vec b, Pick pick) {
#if defined(__AVX512F__)
  return __builtin_shufflevector(a, b, pick(0), pick(1), pick(2), pick(3), pick(4), pick(5), pick(6), pick(7),
                                 pick(8), pick(9), pick(10), pick(11), pick(12), pick(13), pick(14),
                                 pick(15));
#elif defined(__AVX2__) || defined(__ARM_FEATURE_SVE)
  return __builtin_shufflevector(a, b, pick(0), pick(1), pick(2), pick(3), pick(4), pick(5), pick(6),
                                 pick(7));
#else
  return __builtin_shufflevector(a, b, pick(0), pick(1), pick(2), pick(3));
#endif
}

/// The sums of neighbouring lanes: those of `a`, then those of `b`.
SAMPAN_INLINE Vec add_pairs(Vec a, Vec b) {
  return shuffle(a, b, [](int i) { return 2 * i; }) + shuffle(a, b, [](int i) { return 2 * i + 1; });
}

/// Every lane becomes `f` folded over all lanes.
template <int distance = lanes / 2, class F>
SAMPAN_INLINE Vec fold_lanes(Vec v, const F& f) {
  v = f(v, shuffle(v, v, [](int i) { return i ^ distance; }));
  if constexpr (distance > 1) return fold_lanes<distance / 2>(v, f);
  return v;
}

SAMPAN_INLINE float sum_lanes(Vec v) {
  return fold_lanes(v, [](Vec a, Vec b) SAMPAN_LAMBDA { return a + b; })[0];
}

/// `group` floats, repeated.
template <int group>
SAMPAN_INLINE Vec repeat(const float* from) {
  if constexpr (group == 1) {
    return splat(*from);
  } else if constexpr (group == lanes) {
    return load(from);
  } else if constexpr (group == 2) {
#ifdef __arm__
    Vec pairs;
    asm("vmov %e0, %P1; vmov %f0, %P1" : "=w"(pairs) : "w"(vld1_f32(from)));
    return pairs;
#else
    using Doubles = double __attribute__((vector_size(lanes * 4)));
    using Longs = int64_t __attribute__((vector_size(lanes * 4)));
    int64_t pair = 0;
    __builtin_memcpy(&pair, from, sizeof pair);
    return Vec(Doubles(pair + Longs{}));
#endif
  } else {
#if defined(__AVX512F__)
    return _mm512_maskz_broadcast_f32x8(0xFFFF, _mm256_loadu_ps(from));
#elif defined(__AVX2__)
    return _mm256_loadu2_m128(from, from);
#elif defined(__ARM_FEATURE_SVE)
    return svld1rq_f32(svptrue_b32(), from);
#endif
  }
}

SAMPAN_INLINE Vec square_root(Vec x) {
#if defined(__AVX512F__)
  return _mm512_maskz_sqrt_ps(0xFFFF, x);
#elif defined(__AVX2__)
  return _mm256_sqrt_ps(x);
#elif defined(__x86_64__)
  return _mm_sqrt_ps(x);
#elif defined(__ARM_FEATURE_SVE)
  return svsqrt_f32_x(svptrue_b32(), x);
#elif defined(__aarch64__)
  return vsqrtq_f32(x);
#else
  return Vec{__builtin_sqrtf(x[0]), __builtin_sqrtf(x[1]), __builtin_sqrtf(x[2]), __builtin_sqrtf(x[3])};
#endif
}

/// Applies an activation to `count` vectors.
template <int count>
SAMPAN_INLINE void activate(Vec* sums, const Activation& activation) {
  if (activation.kind == Activation::none) return;
  const Vec low = splat(activation.low), high = splat(activation.high);
  if (activation.kind == Activation::clamp) {
    SAMPAN_UNROLL
    for (int i = 0; i < count; ++i) sums[i] = clamp(sums[i], low, high);
    return;
  }
  const Vec slope = splat(activation.slope), offset = splat(activation.offset),
            shift = splat(activation.shift);
  SAMPAN_UNROLL
  for (int i = 0; i < count; ++i) sums[i] = sums[i] * clamp(sums[i] * slope + offset, low, high) + shift;
}

}  // namespace sampan::kernels::SAMPAN_ISA
