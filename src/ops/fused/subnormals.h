#pragma once

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace sampan::fused {

/// Subnormal numbers count as zero while this lives, as in Paddle: some CPUs take a hundred times as long on
/// them.
class FlushSubnormals {
#ifdef __x86_64__
 public:
  FlushSubnormals() { _mm_setcsr(saved_ | 0x8040); }
  ~FlushSubnormals() { _mm_setcsr(saved_); }

 private:
  unsigned saved_ = _mm_getcsr();
#endif
};

}  // namespace sampan::fused
