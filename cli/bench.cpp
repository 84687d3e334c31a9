// `sampan bench`: the time and the memory that a model takes, and the machine's peak.
#ifdef _WIN32
#include <windows.h>
// psapi.h must follow windows.h.
#include <psapi.h>
#else
#include <sys/resource.h>
#endif

#include <chrono>
#include <cmath>
#include <fstream>

#include "cli/feed.h"
#include "cli/output.h"
#include "cli/profile.h"
#include "core/files.h"
#include "runtime/peak.h"

namespace sampan::cli {
namespace {

struct Settings {
  std::string model, trace;
  Options options;
  Feed feed{.random = true};
  int runs = 0, warmup = 2;
  double seconds = 2;
  bool json = false, profile = false, peak = false;
};

constexpr std::pair<const char*, double> percentiles[] = {
    {"min", 0}, {"p50", 0.5}, {"p90", 0.9}, {"p99", 0.99}, {"max", 1}};

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// The most bytes that the process has had resident.
size_t peak_memory() {
#ifdef _WIN32
  PROCESS_MEMORY_COUNTERS counters{};
  GetProcessMemoryInfo(GetCurrentProcess(), &counters, sizeof counters);
  return counters.PeakWorkingSetSize;
#else
  // Linux's getrusage also counts the program that started this one.
  std::ifstream status("/proc/self/status");
  size_t kilobytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:" && status >> kilobytes) return kilobytes * 1024;
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;  // macOS, which has no /proc, counts bytes
#endif
}

/// The milliseconds of each call of `work`, called as often or for as long as the settings say.
std::vector<double> repeat(const Settings& settings, const std::function<void()>& work) {
  constexpr size_t fewest = 5, most = 100'000;
  std::vector<double> times;
  const double deadline = now() + settings.seconds;
  const auto done = [&] {
    if (settings.runs > 0) return times.size() >= static_cast<size_t>(settings.runs);
    return times.size() >= most || (times.size() >= fewest && now() >= deadline);
  };
  while (!done()) {
    const double start = now();
    work();
    times.push_back(1e3 * (now() - start));
  }
  return times;
}

/// Collects the figures for JSON, or prints them for people as they come.
class Report {
 public:
  explicit Report(bool json) : json_(json) {}

  void add(std::string_view label, const std::string& line, const JsonFields& fields) {
    if (!json_) print("{:<10}{}", label, line);
    add(fields);
  }
  void add(const JsonFields& fields) { fields_.insert(fields_.end(), fields.begin(), fields.end()); }
  void finish() const {
    if (json_) print_line(json_object(fields_));
  }

 private:
  bool json_;
  JsonFields fields_;
};

Peak report_peak(const Options& options, Report& report) {
  const Peak peak = measure_peak(options);
  report.add("peak", text("{:.1f} GFLOP/s, {:.1f} GB/s from memory", peak.gflops, peak.gigabytes_per_second),
             {{"peak_gflops", json_number(peak.gflops)},
              {"peak_gigabytes_per_second", json_number(peak.gigabytes_per_second)}});
  return peak;
}

void report_setup(const Model& model, const std::vector<Input>& inputs, Report& report) {
  std::string line;
  std::vector<TensorInfo> given;
  for (const Input& input : inputs) {
    const TensorInfo& info =
        given.emplace_back(TensorInfo{input.name, input.tensor.dtype(), input.tensor.shape()});
    line += text("{}{} {}", line.empty() ? "" : ", ", info.name, describe(info.dtype, info.shape));
  }
  report.add("inputs", line, {{"inputs", json_tensors(given)}});
  report.add("kernels",
             text("{}, {}, on {} thread{}", model.isa(), model.precision(), model.threads(),
                  model.threads() > 1 ? "s" : ""),
             {{"isa", json_string(model.isa())},
              {"precision", json_string(model.precision())},
              {"threads", std::to_string(model.threads())}});
}

void report_times(const std::vector<double>& times, Report& report) {
  std::string line;
  JsonFields fields;
  for (const auto& [name, share] : percentiles) {
    const double ms = percentile(times, share);
    line += text("{} {:.3f}  ", name, ms);
    fields.emplace_back(name, json_number(ms));
  }
  report.add("run", text("{}ms, of {} runs", line, times.size()),
             {{"runs", std::to_string(times.size())}, {"run_ms", json_object(fields)}});
}

void bench_model(const Settings& settings, const std::string& path, Report& report) {
  double start = now();
  const Model model = Model::load(path, settings.options);
  const double load_ms = 1e3 * (now() - start);
  const std::vector<Input> inputs = make_inputs(settings.feed, model);
  report_setup(model, inputs, report);
  start = now();
  model.run(inputs);
  const double first_ms = 1e3 * (now() - start);
  report.add("start", text("{:.1f} ms to load, {:.1f} ms for the first run", load_ms, first_ms),
             {{"load_ms", json_number(load_ms)}, {"first_run_ms", json_number(first_ms)}});

  for (int i = 0; i < settings.warmup; ++i) model.run(inputs);
  report_times(repeat(settings, [&] { model.run(inputs); }), report);
  const size_t peak = peak_memory(), held = Engine::of(model).memory_held();
  report.add("memory",
             text("{:.1f} MB at the process's peak; the model holds {:.1f} MB", peak / 1e6, held / 1e6),
             {{"peak_memory_bytes", std::to_string(peak)}, {"model_memory_bytes", std::to_string(held)}});

  // Watching the nodes takes time, so these runs are apart from the timed ones.
  Profile profile;
  if (settings.profile) repeat(settings, [&] { profile.add_run(model, inputs); });
  if (!settings.trace.empty()) {
    profile.add_run(model, inputs);
    write_atomically(settings.trace, {profile.trace()});
  }
  if (!settings.profile && !settings.peak) return;
  const double gflops = report_peak(settings.options, report).gflops;
  if (settings.profile && settings.json) report.add({{"nodes", profile.json(gflops)}});
  if (settings.profile && !settings.json) profile.print_tables(gflops);
}

int bench(const Settings& settings, const Host& host) {
  const bool is_peak_alone = settings.peak && !settings.profile && settings.trace.empty();
  require<Misuse>(!settings.model.empty() || is_peak_alone, "bench needs a MODEL{}",
                  settings.feed.files.empty() ? ", or --peak alone" : ", before --input");
  require<Misuse>(settings.runs >= 0 && settings.warmup >= 0, "--runs and --warmup cannot be negative");
  require<Misuse>(std::isfinite(settings.seconds) && settings.seconds >= 0,
                  "--seconds must be a number from 0 up");
  Report report(settings.json);
  if (settings.model.empty()) {
    report_peak(settings.options, report);
  } else {
    report.add("model", settings.model, {{"model", json_string(settings.model)}});
    bench_model(settings, host.locate(settings.model), report);
  }
  report.finish();
  return 0;
}

}  // namespace

Command bench_command() {
  const auto settings = std::make_shared<Settings>();
  Command command{
      "bench",
      "Time a model, on random inputs unless files are given",
      {{"[MODEL]", &settings->model, model_help},
       {"--seconds", &settings->seconds, "How long to keep timing; it makes five runs at least", "S"},
       {"--runs", &settings->runs, "Time this many runs instead", "N"},
       {"--warmup", &settings->warmup, "Untimed runs after the first", "N"},
       {"--profile", &settings->profile, "Add each node's time, GFLOP/s and share of the peak"},
       {"--trace", &settings->trace, "Write one run as a trace that Perfetto opens", "FILE"},
       {"--peak", &settings->peak, "Measure the machine's arithmetic and memory bandwidth"},
       {"--json", &settings->json, "Print JSON"}},
      [settings](const Host& host) { return bench(*settings, host); }};
  add_feed_flags(command, settings->feed);
  add_option_flags(command, settings->options);
  return command;
}

}  // namespace sampan::cli
