#include "devices/store.h"

#include <sampan/device_cache.h>

#include <algorithm>
#include <cstring>

#include "core/error.h"
#include "core/files.h"
#include "core/guarded.h"
#include "devices/digest.h"

namespace sampan {

using devices::Digest;

struct DeviceCache::Entries {
  Guarded<std::map<std::string, std::shared_ptr<const std::string>>> by_name;
};

// The bytes are one entry after another, each behind its name and its length.
DeviceCache::DeviceCache(std::span<const std::byte> bytes) : entries_(std::make_unique<Entries>()) {
  std::string_view rest(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  uint64_t length = 0;
  constexpr size_t header = Digest::digits + sizeof length;
  while (rest.size() >= header) {
    std::memcpy(&length, rest.data() + Digest::digits, sizeof length);
    if (length > rest.size() - header) break;
    entries_->by_name.lock()->emplace(rest.substr(0, Digest::digits),
                                      std::make_shared<std::string>(rest.substr(header, length)));
    rest.remove_prefix(header + length);
  }
}

DeviceCache::~DeviceCache() = default;

std::vector<std::byte> DeviceCache::bytes() const {
  const auto entries = *entries_->by_name.lock();
  std::vector<std::byte> all;
  const auto append = [&](std::span<const std::byte> part) {
    all.insert(all.end(), part.begin(), part.end());
  };
  for (const auto& [name, entry] : entries) {
    const uint64_t length = entry->size();
    append(std::as_bytes(std::span(name)));
    append(std::as_bytes(std::span(&length, 1)));
    append(std::as_bytes(std::span(*entry)));
  }
  return all;
}

namespace devices {
namespace {

namespace fs = std::filesystem;

constexpr const char* extension = ".sampan-cache";

std::string seal_of(const std::string& name, std::string_view bytes) {
  return Digest().add(name).add(bytes).hex();
}

bool is_intact(const std::string& name, std::string_view entry) {
  return entry.size() >= Digest::digits && entry.starts_with(seal_of(name, entry.substr(Digest::digits)));
}

/// Empty if there is no such plain file.
std::string contents_of(const fs::path& path) {
  std::error_code missing;
  const uintmax_t size = fs::file_size(path, missing);
  std::string bytes(missing || size > Store::folder_limit ? 0 : size, 0);
  if (std::FILE* file = bytes.empty() ? nullptr : open_file(path, "rb")) {
    bytes.resize(std::fread(bytes.data(), 1, bytes.size(), file));
    std::fclose(file);
  }
  return bytes;
}

/// Removes the oldest entries past the folder's limit.
void prune(const fs::path& folder) {
  std::vector<std::pair<fs::file_time_type, fs::path>> files;
  for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
    if (file.path().extension() == extension) files.emplace_back(file.last_write_time(), file.path());
  }
  std::ranges::sort(files, std::greater());
  uintmax_t total = 0;
  for (const auto& [time, path] : files) {
    total += fs::file_size(path);
    if (total > Store::folder_limit) fs::remove(path);
  }
}

}  // namespace

Store::Store(const Options& options) : memory_(options.cache) {
  if (!options.cache_dir.empty()) {
    std::error_code error;
    folder_ = fs::absolute(options.cache_dir, error);
    if (!error) fs::create_directories(folder_, error);
    require(!error, "cannot make the cache folder {}: {}", options.cache_dir.string(), error.message());
  }
  // A cache that cannot be read or written costs time, but is no reason to fail a run.
  table_ = {this,
            [](void* self, const char* key, void (*receive)(void*, const void*, size_t), void* context) {
              try {
                const Store& store = *static_cast<const Store*>(self);
                const Entry entry = store.find(store.name_of(key));
                if (entry) receive(context, entry->data() + Digest::digits, entry->size() - Digest::digits);
                return entry ? 1 : 0;
              } catch (const std::exception&) {
                return 0;
              }
            },
            [](void* self, const char* key, const void* bytes, size_t size) {
              try {
                const Store& store = *static_cast<const Store*>(self);
                store.keep(store.name_of(key), {static_cast<const char*>(bytes), size});
              } catch (const std::exception&) {
                return;
              }
            }};
}

std::string Store::name_of(const char* key) const { return Digest().add(scope_).add(key).hex(); }

Store::Entry Store::find(const std::string& name) const {
  Entry entry;
  if (memory_) {
    const auto entries = memory_->entries_->by_name.lock();
    if (entries->contains(name)) entry = entries->at(name);
  }
  if (entry && is_intact(name, *entry)) return entry;
  if (folder_.empty()) return nullptr;
  entry = std::make_shared<std::string>(contents_of(folder_ / (name + extension)));
  if (!is_intact(name, *entry)) return nullptr;
  if (memory_) memory_->entries_->by_name.lock()->insert_or_assign(name, entry);
  return entry;
}

void Store::keep(const std::string& name, std::string_view bytes) const {
  const std::string seal = seal_of(name, bytes);
  if (memory_) {
    auto entry = std::make_shared<std::string>(seal);
    entry->append(bytes);
    memory_->entries_->by_name.lock()->insert_or_assign(name, std::move(entry));
  }
  if (folder_.empty()) return;
  write_atomically(folder_ / (name + extension), {seal, bytes});
  prune(folder_);
}

}  // namespace devices
}  // namespace sampan
