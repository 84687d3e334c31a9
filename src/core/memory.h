#pragma once

#include <sampan/tensor.h>

#include <atomic>
#include <memory>
#include <vector>

namespace sampan {

/// A model's account with its allocator: it counts what is held and enforces the limit.
class Memory : public std::enable_shared_from_this<Memory> {
 public:
  static constexpr size_t alignment = 64;
  static constexpr size_t huge_page = size_t{2} << 20;

  /// A null allocator is the system's; a limit of 0 is none. Must be owned by a shared_ptr.
  explicit Memory(std::shared_ptr<Allocator> allocator = nullptr, size_t limit = 0);

  /// Uninitialised bytes that will be kept for long. Throws MemoryError past the limit or if the allocator
  /// has none.
  std::shared_ptr<std::byte> allocate(size_t bytes);
  /// An uninitialised dense tensor.
  Tensor tensor(DType dtype, const Shape& shape);
  /// The same, to be kept for long.
  Tensor lasting_tensor(DType dtype, const Shape& shape);
  /// The same for the caller to keep. It is counted for as long as the entry that this adds to `accounts`
  /// lives.
  Tensor output_tensor(DType dtype, const Shape& shape, std::vector<std::shared_ptr<void>>& accounts);

  /// Whether so many more bytes, which a run could do without, would leave three quarters of the limit free.
  bool can_spare(size_t bytes) const { return limit_ == 0 || held() + bytes <= limit_ / 4; }

  size_t held() const { return held_.load(std::memory_order_relaxed); }

 private:
  struct Loan;

  /// A block that is not counted. `total` is what is held with it. A `lasting` one may get huge pages.
  std::shared_ptr<std::byte> take(size_t bytes, size_t total, bool lasting) const;
  /// A block that is counted for as long as the loan lives.
  std::shared_ptr<Loan> lend(size_t bytes, bool lasting);
  /// The same, as a pointer that keeps its loan alive.
  std::shared_ptr<std::byte> take_counted(size_t bytes, bool lasting);

  std::shared_ptr<Allocator> allocator_;
  size_t limit_;
  std::atomic<size_t> held_ = 0;
};

/// An uninitialised dense tensor from the system, on no model's account.
Tensor uninitialized_tensor(DType dtype, const Shape& shape);

}  // namespace sampan
