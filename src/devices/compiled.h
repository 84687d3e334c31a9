#pragma once

#include "devices/device.h"
#include "devices/listing.h"

namespace sampan::devices {

/// A listing that a device has compiled, or declined.
class Compiled {
 public:
  /// `general_key` is the digest of `general` with its weights; it is read only if the device has a cache.
  Compiled(std::shared_ptr<Device> device, std::unique_ptr<Listing> sized, const Listing& general,
           uint64_t subgraph_id, const std::string& general_key);
  ~Compiled();

  const Listing& listing() const { return *sized_; }
  /// Whether `run` may be called.
  bool is_ready() const { return program_ != nullptr; }
  /// Why the device does not run it. There is no reason if it has nothing to do: a tensor is empty, or only
  /// shapes are wanted.
  const std::string& objection() const { return objection_; }

  /// Dense tensors, in the listing's order.
  void run(std::span<const Tensor* const> inputs, std::span<const Tensor* const> outputs) const;

 private:
  /// An input that holds the indices of a gather.
  struct Index {
    int input;
    int64_t size;
    bool wraps;
    const char* origin;

    void check(const Tensor& indices) const;
  };

  void find_indices();

  std::shared_ptr<Device> device_;
  std::unique_ptr<Listing> sized_;
  std::string key_, objection_;
  sampan_dev_job job_{};
  sampan_dev_program* program_ = nullptr;
  std::vector<Index> indices_;
};

}  // namespace sampan::devices
