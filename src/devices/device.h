#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "devices/store.h"

namespace sampan::devices {

/// An open plug-in device. It turns statuses into errors that name it, and keeps the ABI's promises about
/// threads.
class Device {
 public:
  /// What a device said when it declined.
  using Objection = std::optional<std::string>;

  Device(const std::string& name_or_path, const Options& options,
         std::map<std::string, std::string> own_options, int threads);
  ~Device();

  const std::string& name() const { return name_; }
  const std::string& identity() const { return identity_; }
  bool has_cache() const { return settings_.cache != nullptr; }
  uint64_t new_subgraph_id() { return ++subgraphs_; }

  Objection supports(const sampan_dev_graph& question);
  /// Sets `program`, which has to be released, unless the device declines.
  Objection compile(const sampan_dev_job& job, sampan_dev_program*& program);
  void run(sampan_dev_program* program, const void* const* inputs, void* const* outputs);
  void release(sampan_dev_program* program);

 private:
  /// Throws unless the device said yes or no.
  Objection answer(sampan_dev_status status, const sampan_dev_message& message, const char* failed) const;
  void require_own_process() const;

  std::string name_, precision_, identity_;
  const sampan_dev_plugin& plugin_;
  std::map<std::string, std::string> options_;
  std::vector<const char*> option_names_, option_values_;
  Store store_;
  sampan_dev_settings settings_{};
  sampan_dev_device* handle_ = nullptr;
  int process_;
  std::mutex busy_;
  std::atomic<uint64_t> subgraphs_ = 0;
};

using Devices = std::vector<std::shared_ptr<Device>>;

/// The devices that the options list, in order. None, if that is the CPU alone.
Devices open_devices(const Options& options, int threads);

}  // namespace sampan::devices
