#include "runtime/arena.h"

#include <algorithm>

#include "core/elements.h"
#include "core/memory.h"

namespace sampan {

int64_t ArenaLayout::take(int64_t bytes) {
  // The extra line keeps maps whose sizes are powers of two out of each other's cache sets.
  bytes = round_up(bytes, Memory::alignment) + static_cast<int64_t>(Memory::alignment);
  int64_t offset = 0;
  auto next = taken_.begin();
  for (; next != taken_.end() && next->begin - offset < bytes; ++next) offset = next->end;
  // No address space holds more, and the sums here cannot overflow below it.
  constexpr int bits = sizeof(size_t) == 4 ? 31 : 48;
  require<MemoryError>(offset + bytes < int64_t{1} << bits,
                       "the tensors of one run need more than 2^{} bytes", bits);
  taken_.insert(next, {offset, offset + bytes});
  bytes_ = std::max(bytes_, offset + bytes);
  return offset;
}

void ArenaLayout::give_back(int64_t offset) {
  std::erase_if(taken_, [&](const Span& span) { return span.begin == offset; });
}

}  // namespace sampan
