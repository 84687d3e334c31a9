#include "cli/command.h"

#include <cstdio>

#include "core/error.h"
#include "runtime/precision.h"

namespace sampan::cli {

void add_option_flags(Command& command, Options& options) {
  const Each set_option = [&options](const std::string& setting) {
    const size_t sign = setting.find('=');
    require(sign != std::string::npos, "--device-option takes NAME=VALUE, not \"{}\"", setting);
    options.device_options[setting.substr(0, sign)] = setting.substr(sign + 1);
  };
  const Each pin = [&options](const std::string& name) { options.cpu_ops.push_back(name); };
  const Each set_cache = [&options](const std::string& folder) { options.cache_dir = folder; };
  const std::vector<Flag> flags = {
      {"--threads", &options.threads, "Threads to use (default: the cores available)", "N"},
      {"--memory-limit", &options.memory_limit, "The most memory that a model may hold, such as 200MB",
       "SIZE"},
      {"--isa", &options.isa, "The newest instruction set to use, such as avx2", "NAME"},
      {"--precision", &options.precision, "fp32 (the default), bf16 or fp16", "NAME"},
      {"--cores", &options.cores, "The cores that the threads are bound to: all, big or little", "NAME"},
      {"--device", &options.device, "A plug-in device, or several in order of preference", "NAME[,NAME...]"},
      {"--device-option", set_option, "A setting for the device; with several, DEVICE.NAME=VALUE",
       "NAME=VALUE"},
      {"--cpu-op", pin, "Keep a type of op, or the op that makes a tensor, on the CPU", "NAME"},
      {"--no-cpu-fallback", Cleared{&options.cpu_fallback}, "Fail if no device takes an op that is not kept"},
      {"--cache-dir", set_cache, "A folder in which devices keep what they compile", "DIR"},
      {"--no-optimize", Cleared{&options.optimize}, "Run the graph op by op, as the file has it"},
  };
  command.flags.insert(command.flags.end(), flags.begin(), flags.end());
  command.run = [run = std::move(command.run), &options](const Host& host) {
    if (const std::string notice = precision_notice(options); !notice.empty())
      std::fprintf(stderr, "sampan: %s\n", notice.c_str());
    return run(host);
  };
}

}  // namespace sampan::cli
