// `sampan opt`: its flags, its progress bar, and the samples that the stand-alone program can read.
#include <algorithm>
#include <cstdio>

#include "cli/command.h"
#include "cli/npy.h"
#include "cli/output.h"
#include "optimize/optimize.h"

namespace sampan::cli {
namespace {

namespace fs = std::filesystem;

struct Settings {
  std::string model, output, calibrate, settings;
  bool quiet = false;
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

optimize::Outcome convert(const Settings& settings, const Host& host) {
  optimize::Recipe recipe = settings.recipe;
  require<Misuse>(recipe.int8 || !recipe.tolerance, "--tolerance goes with --int8");
  require<Misuse>(recipe.int8 || !recipe.weights.empty() || settings.calibrate.empty(),
                  "--calibrate goes with --int8 or --weights");
  const std::string model = host.locate(settings.model);
  recipe.settings = settings.settings;
  if (!settings.calibrate.empty()) {
    recipe.samples = host.samples ? host.samples(model, settings.calibrate, settings.settings)
                                  : arrays_in(settings.calibrate);
  }
  Bar bar;
  if (!settings.quiet) recipe.progress = std::bind_front(&Bar::show, &bar);
  return optimize::convert(model, settings.output, recipe);
}

int opt(const Settings& settings, const Host& host) {
  const optimize::Outcome outcome = convert(settings, host);
  if (outcome.report) print_line(to_string(*outcome.report));
  std::ranges::for_each(outcome.warnings, warn);
  print("wrote {}", settings.output);
  return 0;
}

}  // namespace

Command opt_command() {
  const auto settings = std::make_shared<Settings>();
  optimize::Recipe& recipe = settings->recipe;
  const Each set_tolerance = [&recipe](const std::string& share) {
    recipe.tolerance = parse_share("--tolerance", share);
  };
  return {
      "opt",
      "Optimize or quantize a model ahead of time, and write it as one file",
      {{"MODEL", &settings->model, model_help},
       {"-o,--output", &settings->output,
        "The file to write: NAME.sampan, or NAME.json for Paddle files that Netron shows", "FILE", true},
       {"--int8", &recipe.int8, "Compute in int8; without --calibrate, only a transformer's matrix products"},
       {"--calibrate", &settings->calibrate,
        "Typical inputs, to calibrate and check on: pictures, or .npy or .npz files", "DIR"},
       {"--tolerance", set_tolerance,
        "Keep layers in float until the outputs' error is within this, such as 1%", "SHARE"},
       {"--weights", &recipe.weights, "Store float weights as int8, int16 or fp16", "TYPE"},
       {"--sparse", &recipe.sparse, "Use sparse kernels for the pruned layers that they make faster"},
       {"--settings", &settings->settings,
        "Use and store this in place of the model's inference.yml or the like", "FILE"},
       {"--threads", &recipe.threads, "Threads to use (default: the cores available)", "N"},
       {"--quiet", &settings->quiet, "Show no progress"}},
      [settings](const Host& host) { return opt(*settings, host); }};
}

}  // namespace sampan::cli
