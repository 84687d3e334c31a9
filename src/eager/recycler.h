#pragma once

#include <mutex>
#include <vector>

#include "core/memory.h"
#include "runtime/arena.h"

namespace sampan::eager {

/// A training step frees and takes the same large tensors as the last one. The C library would hand their
/// pages back to the system each time, and the faults would cost more than the arithmetic. So they come from
/// slabs that are kept, up to a gigabyte of idle ones.
class Recycler final : public Allocator {
 public:
  /// The C library keeps smaller blocks itself.
  static constexpr size_t least_bytes = 64 << 10;

  void* allocate(size_t bytes, size_t alignment) override;
  void deallocate(void* memory, size_t bytes) noexcept override;

 private:
  struct Slab {
    std::shared_ptr<std::byte> memory;
    int64_t bytes = 0, tensors = 0;
    ArenaLayout layout{};
  };

  std::shared_ptr<Memory> system_ = std::make_shared<Memory>();
  std::mutex mutex_;
  std::vector<Slab> slabs_;
};

}  // namespace sampan::eager
