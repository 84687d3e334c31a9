#include "core/memory.h"

#include <algorithm>
#include <new>

#ifdef __linux__
#include <sys/mman.h>
#include <unistd.h>
#endif

#include "core/elements.h"

namespace sampan {
namespace {

std::shared_ptr<std::byte> from_heap(size_t bytes) {
  // Aligning by hand, unlike an aligned `new`, leaves no slivers that keep the heap from reusing a block.
  auto* block = new (std::nothrow) std::byte[bytes + Memory::alignment];
  if (!block) return nullptr;
  const size_t skip = -reinterpret_cast<uintptr_t>(block) % Memory::alignment;
  return {block + skip, [block](std::byte*) { delete[] block; }};
}

/// Large blocks go straight back to the system when freed, and their huge pages spare the TLB.
std::shared_ptr<std::byte> from_pages(size_t bytes) {
#ifdef __linux__
  if (bytes >= Memory::huge_page) {
    const size_t length = bytes + Memory::huge_page;
    void* pages = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) return nullptr;
    std::byte* start =
        static_cast<std::byte*>(pages) + -reinterpret_cast<uintptr_t>(pages) % Memory::huge_page;
    madvise(start, bytes, MADV_HUGEPAGE);
    return {start, [pages, length](std::byte*) { munmap(pages, length); }};
  }
#endif
  return from_heap(bytes);
}

/// A system that overcommits would grant more than it has, and kill the process when that is touched. Asking
/// costs a system call, which requests below 256 MiB are spared.
bool exceeds_machine([[maybe_unused]] size_t bytes) {
#ifdef __linux__
  return bytes >> 28 != 0 && bytes / sysconf(_SC_PAGESIZE) > static_cast<size_t>(sysconf(_SC_PHYS_PAGES));
#else
  return false;
#endif
}

size_t bytes_for(DType dtype, const Shape& shape) {
  const int64_t count = shape.count();
  require(count >= 0, "a tensor cannot have the shape {}", shape);
  return static_cast<size_t>(count) * size_of(dtype);
}

Tensor tensor_in(std::shared_ptr<std::byte> block, DType dtype, const Shape& shape) {
  const std::byte* data = block.get();
  return Tensor::borrow(dtype, shape, data, std::move(block));
}

}  // namespace

Memory::Memory(std::shared_ptr<Allocator> allocator, size_t limit)
    : allocator_(std::move(allocator)), limit_(limit) {}

std::shared_ptr<std::byte> Memory::take(size_t bytes, size_t total, bool lasting) const {
  require<MemoryError>(limit_ == 0 || total <= limit_,
                       "{} more bytes on top of {} would pass the memory limit of {}", bytes, total - bytes,
                       limit_);
  std::shared_ptr<std::byte> block;
  if (allocator_) {
    const size_t size = std::max<size_t>(bytes, 1);
    if (auto* data = static_cast<std::byte*>(allocator_->allocate(size, alignment))) {
      block = {data,
               [allocator = allocator_, size](std::byte* memory) { allocator->deallocate(memory, size); }};
      require(reinterpret_cast<uintptr_t>(data) % alignment == 0,
              "the allocator gave memory that is not aligned to {} bytes", alignment);
    }
  } else if (!exceeds_machine(total)) {
    block = lasting ? from_pages(bytes) : from_heap(bytes);
  }
  require<MemoryError>(block != nullptr, "out of memory: {} bytes are not to be had", bytes);
  return block;
}

struct Memory::Loan {
  std::shared_ptr<Memory> lender;
  size_t bytes = 0;
  std::shared_ptr<std::byte> block;
  ~Loan() { lender->held_.fetch_sub(bytes, std::memory_order_relaxed); }
};

std::shared_ptr<Memory::Loan> Memory::lend(size_t bytes, bool lasting) {
  auto loan = std::make_shared<Loan>();
  loan->lender = shared_from_this();
  loan->bytes = bytes;
  loan->block = take(bytes, held_.fetch_add(bytes, std::memory_order_relaxed) + bytes, lasting);
  return loan;
}

std::shared_ptr<std::byte> Memory::take_counted(size_t bytes, bool lasting) {
  const std::shared_ptr<Loan> loan = lend(bytes, lasting);
  return {loan, loan->block.get()};
}

std::shared_ptr<std::byte> Memory::allocate(size_t bytes) { return take_counted(bytes, true); }

Tensor Memory::tensor(DType dtype, const Shape& shape) {
  return tensor_in(take_counted(bytes_for(dtype, shape), false), dtype, shape);
}

Tensor Memory::lasting_tensor(DType dtype, const Shape& shape) {
  return tensor_in(allocate(bytes_for(dtype, shape)), dtype, shape);
}

Tensor Memory::output_tensor(DType dtype, const Shape& shape, std::vector<std::shared_ptr<void>>& accounts) {
  const std::shared_ptr<Loan> loan = lend(bytes_for(dtype, shape), false);
  accounts.push_back(loan);
  return tensor_in(loan->block, dtype, shape);
}

Tensor uninitialized_tensor(DType dtype, const Shape& shape) {
  const size_t bytes = bytes_for(dtype, shape);
  std::shared_ptr<std::byte> block = exceeds_machine(bytes) ? nullptr : from_heap(bytes);
  require<MemoryError>(block != nullptr, "out of memory: {}{} is too large", dtype, shape);
  return tensor_in(std::move(block), dtype, shape);
}

}  // namespace sampan
