#include "cli/command.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstdint>
#include <cstdio>

#include "cli/output.h"
#include "core/numbers.h"
#include "runtime/precision.h"

namespace sampan::cli {
namespace {

/// Bytes, typed as 4096, 200MB, 1.5G or 1 GiB, in either case.
size_t parse_size(const std::string& typed) {
  const size_t digits = std::min(typed.find_first_not_of("0123456789."), typed.size());
  double bytes = parse_number<double>(typed.substr(0, digits)).value_or(0);
  std::string unit;
  for (const unsigned char letter : typed.substr(digits)) {
    if (letter != ' ') unit += static_cast<char>(std::tolower(letter));
  }
  if (unit.ends_with('b')) unit.pop_back();
  const bool is_binary = unit.size() == 2 && unit[1] == 'i';
  if (is_binary) unit.pop_back();
  const size_t prefix = unit.size() == 1 ? std::string_view("kmgt").find(unit[0]) : unit.npos;
  if (prefix != unit.npos) bytes *= std::pow(is_binary ? 1024 : 1000, prefix + 1);
  require<Misuse>(bytes >= 1 && (unit.empty() || prefix != unit.npos),
                  "--memory-limit takes a size above 0, such as 200MB or 1.5GiB, not \"{}\"", typed);
  // More than the machine can address is as good as any large limit.
  return static_cast<size_t>(std::min(std::round(bytes), static_cast<double>(PTRDIFF_MAX)));
}

}  // namespace

void Command::add_flags(const std::string& heading, std::vector<Flag> more) {
  for (Flag& flag : more) flags.emplace_back(std::move(flag)).heading = heading;
}

double parse_share(std::string_view flag, std::string_view typed) {
  const bool is_percent = typed.ends_with('%');
  const double number =
      parse_number<double>(typed.substr(0, typed.size() - (is_percent ? 1 : 0))).value_or(-1);
  require<Misuse>(number >= 0, "{} takes a number from 0 up, such as 0.02 or 2%, not \"{}\"", flag, typed);
  return number / (is_percent ? 100 : 1);
}

void warn(const std::string& message) {
  if (message.empty()) return;
  std::fflush(stdout);
  std::fprintf(stderr, "sampan: %s\n", readable(message).c_str());
}

void add_option_flags(Command& command, Options& options) {
  const Each set_limit = [&options](const std::string& size) { options.memory_limit = parse_size(size); };
  const Each set_option = [&options](const std::string& setting) {
    const size_t sign = setting.find('=');
    require<Misuse>(sign != std::string::npos, "--device-option takes NAME=VALUE, not \"{}\"", setting);
    options.device_options[setting.substr(0, sign)] = setting.substr(sign + 1);
  };
  const Each pin = [&options](const std::string& name) { options.cpu_ops.push_back(name); };
  const Each set_cache = [&options](const std::string& folder) { options.cache_dir = folder; };
  command.add_flags(
      "How models run",
      {{"--threads", &options.threads, "Threads to use (default: the cores available)", "N"},
       {"--cores", &options.cores, "The cores that the threads are bound to: all, big or little", "NAME"},
       {"--memory-limit", set_limit, "The most memory that a model may hold, such as 200MB or 1.5GiB",
        "SIZE"},
       {"--isa", &options.isa, "The newest instruction set to use, such as avx2", "NAME"},
       {"--precision", &options.precision, "The arithmetic: fp32, bf16 or fp16", "NAME"},
       {"--no-optimize", Cleared{&options.optimize}, "Run the graph op by op, as the file has it"}});
  command.add_flags(
      "Devices",
      {{"--device", &options.device, "A plug-in device, or several in order of preference", "NAME[,NAME...]"},
       {"--device-option", set_option,
        "A device's setting; with several devices, DEVICE.NAME=VALUE (repeatable)", "NAME=VALUE"},
       {"--cpu-op", pin, "Keep a type of op, or the op that makes a tensor, on the CPU (repeatable)", "NAME"},
       {"--no-cpu-fallback", Cleared{&options.cpu_fallback}, "Fail if any other op is left to the CPU"},
       {"--cache-dir", set_cache, "A folder in which devices keep what they compile", "DIR"}});
  command.run = [run = std::move(command.run), &options](const Host& host) {
    warn(precision_notice(options));
    return run(host);
  };
}

}  // namespace sampan::cli
