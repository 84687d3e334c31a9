#include "devices/device.h"

#include <unistd.h>

#include <algorithm>

#include "core/error.h"
#include "devices/library.h"

namespace sampan::devices {
namespace {

constexpr size_t max_devices = 16;

/// The names in a list with commas, but for a last "cpu".
std::vector<std::string> listed(const std::string& list) {
  std::vector<std::string> names;
  for (size_t start = 0, end = 0; start <= list.size(); start = end + 1) {
    end = std::min(list.find(',', start), list.size());
    std::string name = list.substr(start, end - start);
    name.erase(name.find_last_not_of(' ') + 1);
    name.erase(0, name.find_first_not_of(' '));
    require(!name.empty(), "the list of devices \"{}\" has an empty name", list);
    require(names.size() < max_devices, "at most {} devices can be listed", max_devices);
    names.push_back(std::move(name));
  }
  if (names.back() == "cpu") names.pop_back();
  require(std::ranges::count(names, "cpu") == 0,
          "\"cpu\" takes every op, so it must be the last device of \"{}\"", list);
  return names;
}

}  // namespace

Device::Device(const std::string& name_or_path, const Options& options,
               std::map<std::string, std::string> own_options, int threads)
    : name_(plugin_name(name_or_path)),
      precision_(options.precision),
      plugin_(load_plugin(name_or_path)),
      options_(std::move(own_options)),
      store_(options),
      process_(getpid()) {
  for (const auto& [name, value] : options_) {
    option_names_.push_back(name.c_str());
    option_values_.push_back(value.c_str());
  }
  settings_ = {SAMPAN_DEV_ABI_MINOR, threads,
               precision_.c_str(),   static_cast<int32_t>(options_.size()),
               option_names_.data(), option_values_.data(),
               store_.table()};
  const std::string scope = text("{}\n{}\n{}\n", name_, plugin_.version, precision_);
  store_.set_scope(scope);
  sampan_dev_message message{};
  if (const Objection why = answer(plugin_.open(&settings_, &handle_, &message), message, "did not open"))
    fail<UnsupportedError>("the device \"{}\" is not available: {}", name_, *why);
  const char* identity = plugin_.identity(handle_);
  identity_ = identity ? identity : "";
  store_.set_scope(scope + identity_);
}

// A driver's threads and locks do not come through a fork, so a child leaves the parent's device alone.
Device::~Device() {
  if (getpid() == process_) plugin_.close(handle_);
}

void Device::require_own_process() const {
  require<Error>(getpid() == process_,
                 "the device \"{}\" was opened before a fork; load the model in this process", name_);
}

Device::Objection Device::answer(sampan_dev_status status, const sampan_dev_message& message,
                                 const char* failed) const {
  if (status == SAMPAN_DEV_OK) return std::nullopt;
  std::string reason(message.text, std::ranges::find(message.text, '\0'));
  if (reason.empty()) reason = "it gave no reason";
  if (status == SAMPAN_DEV_DECLINED) return reason;
  const std::string error = text("the device \"{}\" {}: {}", name_, failed, reason);
  if (status == SAMPAN_DEV_BAD_INPUT) throw InputError(error);
  if (status == SAMPAN_DEV_NO_MEMORY) throw MemoryError(error);
  throw Error(error);
}

Device::Objection Device::supports(const sampan_dev_graph& question) {
  require_own_process();
  const std::scoped_lock lock(busy_);
  sampan_dev_message message{};
  return answer(plugin_.supports(handle_, &question, &message), message, "failed");
}

Device::Objection Device::compile(const sampan_dev_job& job, sampan_dev_program*& program) {
  require_own_process();
  const std::scoped_lock lock(busy_);
  sampan_dev_message message{};
  sampan_dev_program* made = nullptr;
  Objection why = answer(plugin_.compile(handle_, &job, &made, &message), message, "failed to compile");
  require<Error>(why || made, "the device \"{}\" compiled no program", name_);
  if (!why) program = made;
  return why;
}

void Device::run(sampan_dev_program* program, const void* const* inputs, void* const* outputs) {
  require_own_process();
  std::unique_lock lock(busy_, std::defer_lock);
  if (!(plugin_.flags & SAMPAN_DEV_CONCURRENT_RUNS)) lock.lock();
  sampan_dev_message message{};
  if (const Objection why = answer(plugin_.run(program, inputs, outputs, &message), message, "failed to run"))
    fail<Error>("the device \"{}\" failed to run: {}", name_, *why);
}

void Device::release(sampan_dev_program* program) {
  if (getpid() != process_) return;
  const std::scoped_lock lock(busy_);
  plugin_.release(program);
}

Devices open_devices(const Options& options, int threads) {
  const std::vector<std::string> paths = listed(options.device);
  std::map<std::string, std::map<std::string, std::string>> own_options;
  for (const std::string& path : paths) {
    require(own_options.try_emplace(plugin_name(path)).second, "the device \"{}\" is listed twice",
            plugin_name(path));
  }
  for (const auto& [key, value] : options.device_options) {
    const size_t dot = key.find('.');
    const auto owner = own_options.find(key.substr(0, dot));
    if (dot != std::string::npos && owner != own_options.end()) {
      owner->second[key.substr(dot + 1)] = value;
    } else {
      require(paths.size() == 1, "the device option \"{}\" is for none of \"{}\"{}", key, options.device,
              paths.empty() ? "" : "; write it as device.name");
      own_options.begin()->second[key] = value;
    }
  }
  Devices devices;
  for (const std::string& path : paths)
    devices.push_back(std::make_shared<Device>(path, options, own_options[plugin_name(path)], threads));
  return devices;
}

}  // namespace sampan::devices
