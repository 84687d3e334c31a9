#include "vision/shared_scratch.h"

#include <algorithm>
#include <utility>

#include "core/elements.h"

namespace sampan::vision {
namespace {

/// The heap reuses smaller blocks well enough.
constexpr size_t least_in_slab = size_t{1} << 20;
constexpr int64_t slab_alignment = 4096;

}  // namespace

void SharedScratch::end_loading() {
  const std::lock_guard lock(mutex_);
  is_loading_ = false;
}

void SharedScratch::release() {
  const std::lock_guard lock(mutex_);
  slab_ = nullptr;
  slab_bytes_ = most_held_ = 0;
}

std::byte* SharedScratch::find_gap(size_t room) {
  if (held_ == 0 && slab_bytes_ < most_held_) {
    // The old slab goes first. If there is no memory for the new one, it is not asked for again.
    const size_t bytes = std::exchange(most_held_, 0);
    slab_ = nullptr;
    slab_bytes_ = 0;
    slab_ = system_->allocate(bytes);
    slab_bytes_ = bytes;
  }
  std::byte *gap = slab_.get(), *const end = gap + slab_bytes_;
  for (auto next = blocks_.lower_bound(gap); next != blocks_.end() && next->first < end; ++next) {
    if (static_cast<size_t>(next->first - gap) >= room) break;
    gap = next->first + next->second.room;
  }
  return static_cast<size_t>(end - gap) >= room ? gap : nullptr;
}

// A model asks for no more than Memory::alignment.
void* SharedScratch::allocate(size_t bytes, size_t /*alignment*/) {
  const std::lock_guard lock(mutex_);
  const size_t room =
      is_loading_ || bytes < least_in_slab ? 0 : round_up(static_cast<int64_t>(bytes), slab_alignment);
  try {
    std::byte* const gap = room > 0 ? find_gap(room) : nullptr;
    const auto owner = gap != nullptr ? std::shared_ptr<std::byte>(slab_, gap) : system_->allocate(bytes);
    blocks_[owner.get()] = {owner, room};
    held_ += room;
    most_held_ = std::max(most_held_, held_);
    return owner.get();
  } catch (const MemoryError&) {
    return nullptr;
  }
}

void SharedScratch::deallocate(void* memory, size_t /*bytes*/) noexcept {
  const std::lock_guard lock(mutex_);
  held_ -= blocks_.extract(static_cast<std::byte*>(memory)).mapped().room;
}

}  // namespace sampan::vision
