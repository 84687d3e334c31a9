#include "core/mapping.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef _WIN32
#include <io.h>
#include <windows.h>
#else
#include <sys/mman.h>
#endif

#include <cerrno>
#include <cstdint>
#include <system_error>
#include <vector>

#include "core/error.h"

namespace sampan {
namespace {

/// Smaller files are read: that is faster, and a model of many files does not use up the process's mappings.
constexpr size_t smallest_mapped = size_t{64} << 10;

[[noreturn]] void fail_with_errno() { fail<ModelError>("{}", std::generic_category().message(errno)); }
[[noreturn]] void fail_for_room(int64_t size) { fail<MemoryError>("there is no room to map {} bytes", size); }

#ifdef _WIN32

int open_to_read(const std::filesystem::path& path) {
  return _wopen(path.c_str(), O_RDONLY | O_BINARY | O_NOINHERIT);
}

std::shared_ptr<void> map(int file, size_t size) {
  const auto handle = reinterpret_cast<HANDLE>(_get_osfhandle(file));
  const HANDLE section = CreateFileMappingW(handle, nullptr, PAGE_READONLY, 0, 0, nullptr);
  void* start = section ? MapViewOfFile(section, FILE_MAP_READ, 0, 0, size) : nullptr;
  const DWORD error = GetLastError();
  if (section) CloseHandle(section);
  if (!start && error == ERROR_NOT_ENOUGH_MEMORY) fail_for_room(size);
  if (!start) fail<ModelError>("it cannot be mapped: Windows error {}", error);
  return {start, [](void* mapping) { UnmapViewOfFile(mapping); }};
}

size_t page_size() { return 4096; }

// Unlocking pages that are not locked takes them out of the working set.
void drop(void* start, size_t size) { VirtualUnlock(start, size); }

#else

// Without O_NONBLOCK, a named pipe in a model's place would block for ever.
int open_to_read(const std::filesystem::path& path) {
  return open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

std::shared_ptr<void> map(int file, size_t size) {
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  if (start == MAP_FAILED && errno == ENOMEM) fail_for_room(size);
  if (start == MAP_FAILED) fail_with_errno();
  return {start, [size](void* mapping) { munmap(mapping, size); }};
}

size_t page_size() { return static_cast<size_t>(sysconf(_SC_PAGESIZE)); }

void drop(void* start, size_t size) { madvise(start, size, MADV_DONTNEED); }

#endif

class Descriptor {
 public:
  explicit Descriptor(const std::filesystem::path& path) : fd_(open_to_read(path)) {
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

}  // namespace

FileContents map_file(const std::filesystem::path& path) {
  const Descriptor file(path);
  struct stat status {};
  if (fstat(file.get(), &status) != 0) fail_with_errno();
  require<ModelError>(S_ISREG(status.st_mode), "this is not a regular file");
  if (status.st_size > PTRDIFF_MAX) fail_for_room(status.st_size);
  const auto size = static_cast<size_t>(status.st_size);

  if (size < smallest_mapped) {
    const auto buffer = std::make_shared<std::vector<std::byte>>(size);
    read_all(file, *buffer);
    return {*buffer, buffer};
  }
  const std::shared_ptr<void> mapping = map(file.get(), size);
  return {{static_cast<const std::byte*>(mapping.get()), size}, mapping, true};
}

void release_pages(std::span<const std::byte> bytes) {
  const size_t page = page_size(), lead = -reinterpret_cast<uintptr_t>(bytes.data()) % page;
  if (bytes.size() < lead + page) return;
  drop(const_cast<std::byte*>(bytes.data()) + lead, (bytes.size() - lead) / page * page);
}

}  // namespace sampan
