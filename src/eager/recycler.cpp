#include "eager/recycler.h"

#include <algorithm>
#include <new>

namespace sampan::eager {
namespace {

/// Pages that are never touched cost nothing, so a slab can be generous.
constexpr int64_t slab_bytes = 128 << 20;
constexpr int64_t most_idle = int64_t{1} << 30;

}  // namespace

void* Recycler::allocate(size_t bytes, size_t) {
  if (bytes < least_bytes) return operator new (bytes, std::align_val_t{Memory::alignment}, std::nothrow);
  const auto size = static_cast<int64_t>(bytes);
  const std::lock_guard lock(mutex_);
  for (size_t i = 0;; ++i) {
    if (i == slabs_.size()) {
      // None of the idle ones is large enough.
      std::erase_if(slabs_, [](const Slab& slab) { return slab.tensors == 0; });
      const int64_t room = std::max(slab_bytes, size + 4096);
      slabs_.push_back({system_->allocate(room), room});
      i = slabs_.size() - 1;
    }
    Slab& slab = slabs_[i];
    const int64_t offset = slab.layout.take(size);
    if (offset + size <= slab.bytes) {
      ++slab.tensors;
      return slab.memory.get() + offset;
    }
    slab.layout.give_back(offset);
  }
}

void Recycler::deallocate(void* memory, size_t bytes) noexcept {
  if (bytes < least_bytes) return operator delete (memory, std::align_val_t{Memory::alignment});
  const std::lock_guard lock(mutex_);
  int64_t idle = 0;
  for (Slab& slab : slabs_) {
    const auto offset = static_cast<int64_t>(reinterpret_cast<uintptr_t>(memory) -
                                             reinterpret_cast<uintptr_t>(slab.memory.get()));
    if (offset >= 0 && offset < slab.bytes) {
      slab.layout.give_back(offset);
      --slab.tensors;
    }
    if (slab.tensors == 0 && (idle += slab.bytes) > most_idle) slab.memory = nullptr;
  }
  std::erase_if(slabs_, [](const Slab& slab) { return !slab.memory; });
}

}  // namespace sampan::eager
