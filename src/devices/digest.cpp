#include "devices/digest.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "core/error.h"

namespace sampan::devices {

Digest& Digest::add(std::string_view bytes) {
  const XXH128_hash_t own = XXH3_128bits(bytes.data(), bytes.size());
  const uint64_t both[] = {high_, low_, own.high64, own.low64};
  const XXH128_hash_t next = XXH3_128bits(both, sizeof both);
  high_ = next.high64;
  low_ = next.low64;
  return *this;
}

std::string Digest::hex() const { return text("{:016x}{:016x}", high_, low_); }

}  // namespace sampan::devices
