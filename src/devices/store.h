#pragma once

#include <sampan/device.h>
#include <sampan/model.h>

namespace sampan::devices {

/// One device's share of the user's caches. An entry is named by a digest of its key and the device's scope,
/// and begins with a digest of its name and its bytes. So a stale entry is never found, nor a damaged one
/// used.
class Store {
 public:
  /// Past this, the entries of a folder that were written longest ago are removed.
  static constexpr uintmax_t folder_limit = uintmax_t{4} << 30;

  /// Makes the cache's folder, if the options name one.
  explicit Store(const Options& options);
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;

  /// All that entries depend on beside their keys.
  void set_scope(std::string scope) { scope_ = std::move(scope); }
  /// Null if the user asked for no cache.
  const sampan_dev_cache* table() const { return memory_ || !folder_.empty() ? &table_ : nullptr; }

 private:
  using Entry = std::shared_ptr<const std::string>;

  std::string name_of(const char* key) const;
  Entry find(const std::string& name) const;
  void keep(const std::string& name, std::string_view bytes) const;

  std::filesystem::path folder_;
  std::shared_ptr<DeviceCache> memory_;
  std::string scope_;
  sampan_dev_cache table_;
};

}  // namespace sampan::devices
