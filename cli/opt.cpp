#include <algorithm>
#include <cstdio>

#include "cli/command.h"
#include "cli/npy.h"
#include "cli/output.h"
#include "core/numbers.h"
#include "optimize/optimize.h"

namespace sampan::cli {
namespace {

namespace fs = std::filesystem;

struct Settings {
  std::string model, output, calibrate, settings, tolerance;
  bool int8 = false, quiet = false;
  optimize::Recipe recipe;
};

/// The .npy and .npz files in a folder and below it, but for hidden ones; or one such file.
optimize::Samples arrays_in(const std::string& folder) {
  const auto is_array = [](const fs::path& path) {
    return (path.extension() == ".npy" || path.extension() == ".npz") &&
           !path.filename().string().starts_with('.');
  };
  std::vector<std::string> files;
  std::error_code error;
  if (is_array(folder) && !fs::is_directory(folder, error)) {
    files = {folder};
  } else {
    for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
      if (entry->path().filename().string().starts_with('.')) entry.disable_recursion_pending();
      if (is_array(entry->path()) && entry->is_regular_file()) files.push_back(entry->path().string());
    }
    require(!error, "{}: {}", folder, error.message());
  }
  require(
      !files.empty(),
      "{}: the folder holds no .npy or .npz files, and this program decodes no pictures: for those, use the "
      "sampan command of the Python package",
      folder);
  std::ranges::sort(files);
  return {files, [files](size_t i) {
            return std::vector<optimize::Sample>{
                files[i].ends_with(".npz") ? read_npz(files[i]) : optimize::Sample{{"", read_npy(files[i])}}};
          }};
}

/// One line for each stage, drawn again at most once for each mark, so that a log stays short.
class Bar {
 public:
  Bar() = default;
  Bar(const Bar&) = delete;
  Bar& operator=(const Bar&) = delete;
  ~Bar() { end_line(); }

  void show(std::string_view stage, size_t done, size_t total) {
    if (done == 0) end_line();
    const size_t marks = width * done / std::max<size_t>(total, 1);
    if (is_open_ && marks == marks_) return;
    const std::string line =
        text("\r{:<20}[{:<{}}] {}/{}", stage, std::string(marks, '#'), width, done, total);
    std::fputs(line.c_str(), stderr);
    marks_ = marks;
    is_open_ = true;
  }

 private:
  static constexpr size_t width = 30;

  void end_line() {
    if (std::exchange(is_open_, false)) std::fputc('\n', stderr);
  }

  size_t marks_ = 0;
  bool is_open_ = false;
};

/// Such as 0.02 or 2%.
double parse_share(std::string_view typed) {
  const bool is_percent = typed.ends_with('%');
  const std::optional<double> number =
      parse_number<double>(typed.substr(0, typed.size() - (is_percent ? 1 : 0)));
  require(number.has_value(), "--tolerance takes a number such as 0.02 or 2%, not \"{}\"", typed);
  return *number / (is_percent ? 100 : 1);
}

optimize::Outcome convert(const Settings& settings, const Host& host) {
  require(settings.int8 || settings.calibrate.empty(), "--calibrate goes with --int8");
  require(settings.int8 || settings.tolerance.empty(), "--tolerance goes with --int8");
  require(settings.settings.empty() || !settings.calibrate.empty(), "--settings goes with --calibrate");
  const std::string model = host.locate(settings.model);
  optimize::Recipe recipe = settings.recipe;
  Bar bar;
  if (settings.int8) {
    optimize::Int8& int8 = recipe.int8.emplace();
    if (!settings.tolerance.empty()) int8.tolerance = parse_share(settings.tolerance);
    if (!settings.quiet) int8.progress = std::bind_front(&Bar::show, &bar);
    if (!settings.calibrate.empty()) {
      int8.samples = host.samples ? host.samples(model, settings.calibrate, settings.settings)
                                  : arrays_in(settings.calibrate);
    }
  }
  return optimize::convert(model, settings.output, recipe);
}

int opt(const Settings& settings, const Host& host) {
  const optimize::Outcome outcome = convert(settings, host);
  if (outcome.report) print("{}", to_string(*outcome.report));
  if (!outcome.warning.empty()) std::fprintf(stderr, "sampan: %s\n", outcome.warning.c_str());
  print("wrote {}", settings.output);
  return 0;
}

}  // namespace

Command opt_command() {
  const auto settings = std::make_shared<Settings>();
  return {"opt",
          "Optimize a model ahead of time, and write it as one file",
          {{"MODEL", &settings->model, model_help},
           {"-o,--output", &settings->output,
            "The file to write: NAME.sampan, or NAME.json for Paddle files that Netron shows", "FILE", true},
           {"--int8", &settings->int8,
            "Compute in int8; without --calibrate, only a transformer's matrix products"},
           {"--calibrate", &settings->calibrate, "Typical inputs: pictures, or .npy or .npz files", "DIR"},
           {"--settings", &settings->settings,
            "How to prepare those pictures, if the model has no inference.yml or the like", "FILE"},
           {"--tolerance", &settings->tolerance,
            "Keep layers in float until the outputs' error is within this, such as 1%", "SHARE"},
           {"--weights", &settings->recipe.weights, "Store float weights as int8, int16 or fp16", "TYPE"},
           {"--sparse", &settings->recipe.sparse, "Use sparse kernels for the layers that they make faster"},
           {"--threads", &settings->recipe.threads, "Threads to use (default: the cores available)", "N"},
           {"--quiet", &settings->quiet, "Show no progress"}},
          [settings](const Host& host) { return opt(*settings, host); }};
}

}  // namespace sampan::cli
