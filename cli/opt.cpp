#include <cstdio>

#include "cli/command.h"
#include "cli/output.h"
#include "optimize/optimize.h"

namespace sampan::cli {
namespace {

struct Settings {
  std::string model, output;
  optimize::Recipe recipe;
};

int opt(const Settings& settings, const Host& host) {
  const optimize::Outcome outcome =
      optimize::convert(host.locate(settings.model), settings.output, settings.recipe);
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
           {"--sparse", &settings->recipe.sparse, "Use sparse kernels for the layers that they make faster"}},
          [settings](const Host& host) { return opt(*settings, host); }};
}

}  // namespace sampan::cli
