#pragma once

#include <sampan/error.h>

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

namespace sampan {

namespace devices {
class Store;
}

/// What devices have compiled, in memory: for a program that stores it in its own way. Give it to a model as
/// `Options::cache`, run the model, and keep `bytes()`. Any number of models and threads may share one.
class SAMPAN_API DeviceCache {
 public:
  /// Takes what `bytes()` once gave. Whatever in it is stale or damaged is compiled again.
  explicit DeviceCache(std::span<const std::byte> bytes = {});
  ~DeviceCache();

  std::vector<std::byte> bytes() const;

 private:
  friend class devices::Store;
  struct Entries;

  std::unique_ptr<Entries> entries_;
};

}  // namespace sampan
