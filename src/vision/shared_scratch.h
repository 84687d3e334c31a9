#pragma once

#include <map>
#include <mutex>

#include "core/memory.h"

namespace sampan::vision {

/// An allocator for models that run one after another. Large blocks are cut from one slab, which grows to the
/// most that was held at once, so the space that one model releases serves the next. Giving it back to the
/// system would do that too, but clearing fresh pages takes a twentieth of the time of a page of text.
class SharedScratch final : public Allocator {
 public:
  /// Blocks from before this call, the weights, have no part in the slab.
  void end_loading();
  /// Frees the slab once nothing in it is held.
  void release();

  void* allocate(size_t bytes, size_t alignment) override;
  void deallocate(void* memory, size_t bytes) noexcept override;

 private:
  struct Block {
    std::shared_ptr<std::byte> owner;
    /// The room that it takes or would take in the slab; 0 if it does not belong there.
    size_t room = 0;
  };

  /// The first gap of `room` bytes in the slab, or null.
  std::byte* find_gap(size_t room);

  std::shared_ptr<Memory> system_ = std::make_shared<Memory>();
  std::mutex mutex_;
  std::map<std::byte*, Block> blocks_;
  std::shared_ptr<std::byte> slab_;
  size_t slab_bytes_ = 0, held_ = 0, most_held_ = 0;
  bool is_loading_ = true;
};

}  // namespace sampan::vision
