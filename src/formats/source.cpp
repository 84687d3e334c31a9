#include "formats/source.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace sampan::formats {
namespace {

/// Smaller files are read: that is faster, and a model of many files does not use up the process's mappings.
constexpr size_t smallest_mapped = size_t{64} << 10;

[[noreturn]] void fail_with_errno() { fail<ModelError>("{}", std::generic_category().message(errno)); }

class Descriptor {
 public:
  // Without O_NONBLOCK, a named pipe in a model's place would block for ever.
  explicit Descriptor(const char* path) : fd_(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (fd_ < 0) fail_with_errno();
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(fd_); }

  int get() const { return fd_; }

 private:
  int fd_;
};

void read_all(const Descriptor& file, std::span<std::byte> to) {
  while (!to.empty()) {
    const ssize_t count = ::read(file.get(), to.data(), to.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_with_errno();
    require<ModelError>(count > 0, "the file shrank while it was read");
    to = to.subspan(static_cast<size_t>(count));
  }
}

/// Drops from memory the pages that lie wholly inside `bytes`. They come back from the file if touched again.
void release_pages(Bytes bytes) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  const size_t lead = (page - reinterpret_cast<uintptr_t>(bytes.data()) % page) % page;
  if (bytes.size() < lead + page) return;
  madvise(const_cast<std::byte*>(bytes.data()) + lead, (bytes.size() - lead) / page * page, MADV_DONTNEED);
}

}  // namespace

Source::Source(const std::filesystem::path& path) {
  const Descriptor file(path.c_str());
  struct stat status {};
  if (fstat(file.get(), &status) != 0) fail_with_errno();
  require<ModelError>(S_ISREG(status.st_mode), "this is not a regular file");
  const auto size = static_cast<size_t>(status.st_size);

  if (size < smallest_mapped) {
    const auto buffer = std::make_shared<std::vector<std::byte>>(size);
    read_all(file, *buffer);
    bytes_ = *buffer;
    owner_ = buffer;
  } else {
    void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
    if (start == MAP_FAILED && errno == ENOMEM) fail<MemoryError>("there is no room to map {} bytes", size);
    if (start == MAP_FAILED) fail_with_errno();
    owner_ = std::shared_ptr<void>(start, [size](void* mapping) { munmap(mapping, size); });
    bytes_ = {static_cast<const std::byte*>(start), size};
    mapped_ = true;
  }
  refuse_lfs_pointer();
}

void Source::refuse_lfs_pointer() const {
  require<ModelError>(!as_text(bytes_).starts_with("version https://git-lfs"),
                      "this is a Git LFS pointer, not the file itself: fetch it with `git lfs pull`");
}

Tensor Source::tensor(DType dtype, const Shape& shape, Bytes elements) const {
  if (elements.empty()) return Tensor(dtype, shape);
  if (dtype == DType::boolean) {  // A byte other than 0 or 1 is no valid bool.
    Tensor flags(dtype, shape);
    std::ranges::transform(elements, flags.data<bool>(), [](std::byte b) { return b != std::byte{0}; });
    return flags;
  }
  if (!mapped_) return Tensor::borrow(dtype, shape, elements.data(), owner_);
  const auto release = [mapping = owner_, elements](const void*) { release_pages(elements); };
  return Tensor::borrow(dtype, shape, elements.data(), std::shared_ptr<const void>(elements.data(), release));
}

}  // namespace sampan::formats
