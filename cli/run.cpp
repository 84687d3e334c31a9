// `sampan run`: .npy files in, .npy files out.
#include "cli/feed.h"
#include "cli/npy.h"
#include "cli/output.h"

namespace sampan::cli {
namespace {

struct Settings {
  std::string model, folder;
  Options options;
  Feed feed;
};

int run(const Settings& settings, const Host& host) {
  const Model model = Model::load(host.locate(settings.model), settings.options);
  const std::vector<Tensor> outputs = model.run(make_inputs(settings.feed, model));
  const std::filesystem::path folder = settings.folder;
  std::error_code error;
  if (!folder.empty()) std::filesystem::create_directories(folder, error);
  require<Error>(!error, "cannot make the folder {}: {}", settings.folder, error.message());
  for (size_t i = 0; i < outputs.size(); ++i) {
    // Files are numbered, since outputs' names hold slashes and need not differ.
    const std::filesystem::path path = folder / text("{}.npy", i);
    write_npy(path, outputs[i]);
    print("{}  {}  {}", path.string(), describe(outputs[i].dtype(), outputs[i].shape()),
          model.outputs()[i].name);
  }
  return 0;
}

}  // namespace

Command run_command() {
  const auto settings = std::make_shared<Settings>();
  Command command{
      "run",
      "Run a model on .npy files",
      {{"MODEL", &settings->model, model_help},
       {"-o,--output", &settings->folder, "The folder for the outputs: 0.npy, 1.npy...", "DIR", true}},
      [settings](const Host& host) { return run(*settings, host); }};
  add_feed_flags(command, settings->feed);
  add_option_flags(command, settings->options);
  return command;
}

}  // namespace sampan::cli
