// The plug-in ABI as two C++ interfaces. A back end derives from them, throws `Failure`, and ends with
//
//   const sampan_dev_plugin* sampan_dev_entry() { return sampan::backend::plugin<MyDevice>("1", flags); }
#pragma once

#include <cstdio>
#include <memory>
#include <optional>
#include <string_view>

#include "common/graph.h"

/// A compiled subgraph. It is destroyed before its device.
struct sampan_dev_program {  // NOLINT(readability-identifier-naming)
  virtual ~sampan_dev_program() = default;
  virtual void run(const void* const* inputs, void* const* outputs) = 0;
};

/// Constructed from `const sampan::backend::Settings&`.
struct sampan_dev_device {  // NOLINT(readability-identifier-naming)
  virtual ~sampan_dev_device() = default;
  virtual const std::string& identity() const = 0;
  /// Returns if the device takes `node`, the last of `graph`; else calls `decline`.
  virtual void check(const sampan::backend::Graph& graph, const sampan::backend::Node& node) = 0;
  virtual std::unique_ptr<sampan_dev_program> compile(const sampan_dev_job& job) = 0;
};

namespace sampan::backend {

using Program = sampan_dev_program;
using Device = sampan_dev_device;

/// The user's cache. If there is none, nothing is found and nothing is stored.
class Cache {
 public:
  explicit Cache(const sampan_dev_cache* cache) : cache_(cache) {}
  explicit operator bool() const { return cache_ != nullptr; }

  std::optional<std::string> load(const std::string& key) const {
    std::optional<std::string> entry;
    const auto receive = [](void* context, const void* bytes, size_t size) {
      try {
        static_cast<decltype(entry)*>(context)->emplace(static_cast<const char*>(bytes), size);
      } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the entry then counts as missing.
      }
    };
    if (cache_) cache_->load(cache_->self, key.c_str(), receive, &entry);
    return entry;
  }

  void store(const std::string& key, std::string_view bytes) const {
    if (cache_) cache_->store(cache_->self, key.c_str(), bytes.data(), bytes.size());
  }

 private:
  const sampan_dev_cache* cache_;
};

struct Settings {
  int threads;
  std::string precision;
  std::map<std::string, std::string> options;
  Cache cache;

  explicit Settings(const sampan_dev_settings& from)
      : threads(from.threads), precision(from.precision), cache(from.cache) {
    for (int i = 0; i < from.option_count; ++i) options[from.option_names[i]] = from.option_values[i];
  }

  /// Refuses any other option.
  void allow_only(std::initializer_list<std::string_view> known) const {
    std::string list;
    for (const std::string_view name : known) (list += list.empty() ? "" : ", ") += name;
    for (const auto& [name, value] : options) {
      if (std::ranges::count(known, name) == 0)
        throw Failure(SAMPAN_DEV_BAD_INPUT, "there is no option \"" + name + "\"; the options are: " + list);
    }
  }

  std::string option(const std::string& name, const std::string& otherwise) const {
    const auto found = options.find(name);
    return found == options.end() ? otherwise : found->second;
  }

  /// Whether an option with two possible values is `yes`.
  bool choice(const std::string& name, const std::string& no, const std::string& yes, bool otherwise) const {
    const std::string value = option(name, otherwise ? yes : no);
    if (value == yes || value == no) return value == yes;
    throw Failure(SAMPAN_DEV_BAD_INPUT, name + " must be " + no + " or " + yes + ", not \"" + value + "\"");
  }

  /// An option that is a whole number from 0 to 999999999.
  int number(const std::string& name, int otherwise) const {
    const std::string value = option(name, std::to_string(otherwise));
    if (value.empty() || value.size() > 9 || value.find_first_not_of("0123456789") != std::string::npos)
      throw Failure(SAMPAN_DEV_BAD_INPUT, name + " must be a whole number, not \"" + value + "\"");
    return std::stoi(value);
  }
};

/// Calls `work`, and turns what it throws into a status and a message.
template <class F>
sampan_dev_status guarded(sampan_dev_message* message, const F& work) noexcept {
  const auto report = [&](sampan_dev_status status, const char* reason) {
    std::snprintf(message->text, sizeof message->text, "%s", reason);
    return status;
  };
  try {
    work();
    return SAMPAN_DEV_OK;
  } catch (const Failure& failure) {
    return report(failure.status, failure.what());
  } catch (const std::bad_alloc&) {
    return report(SAMPAN_DEV_NO_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return report(SAMPAN_DEV_FAILED, error.what());
  } catch (...) {
    return report(SAMPAN_DEV_FAILED, "an exception of an unknown type");
  }
}

template <class D>
const sampan_dev_plugin* plugin(const char* version, uint32_t flags) {
  using Message = sampan_dev_message;
  static const sampan_dev_plugin table = {
      SAMPAN_DEV_ABI_MAJOR,
      SAMPAN_DEV_ABI_MINOR,
      version,
      flags,
      [](const sampan_dev_settings* settings, Device** device, Message* message) {
        return guarded(message, [&] { *device = new D(Settings(*settings)); });
      },
      [](Device* device) { delete device; },
      [](Device* device) { return device->identity().c_str(); },
      [](Device* device, const sampan_dev_graph* asked, Message* message) {
        return guarded(message, [&] {
          const Graph graph(*asked);
          device->check(graph, graph.nodes.back());
        });
      },
      [](Device* device, const sampan_dev_job* job, Program** program, Message* message) {
        return guarded(message, [&] { *program = device->compile(*job).release(); });
      },
      [](Program* program, const void* const* inputs, void* const* outputs, Message* message) {
        return guarded(message, [&] { program->run(inputs, outputs); });
      },
      [](Program* program) { delete program; }};
  return &table;
}

}  // namespace sampan::backend
