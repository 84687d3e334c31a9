// The flags of `sampan eval`. The host does the work, since it may have to decode pictures.
#include "cli/command.h"
#include "core/error.h"

namespace sampan::cli {

Command eval_command() {
  const auto request = std::make_shared<PictureRequest>();
  request->command = "eval";
  request->images.resize(2);
  const auto flag = [&]<class T>(const char* name, T initial) {
    return &std::get<T>(request->flags[name] = std::move(initial));
  };
  const std::string none;
  Command command{
      "eval",
      "Measure a classifier's top-1 and top-5, or how well two models agree",
      {{"MODEL", request->images.data(), model_help},
       {"LIST", &request->images[1],
        "A file whose lines each name a picture or an array and then its class, from 0; or a folder"},
       {"--root", flag("root", none), "Where the list's names start (default: the list's folder)", "DIR"},
       {"--reference", flag("reference", none), "A model to compare with, which runs in fp32 on the CPU",
        "MODEL"},
       {"--settings", flag("settings", none),
        "In place of the models' inference.yml, infer_cfg.yml or deploy.yaml", "FILE"},
       {"--limit", flag("limit", 0), "Take only so many files, spread over the list", "N"},
       {"--json", flag("json", false), "Print JSON"},
       {"--progress", flag("progress", false), "Show progress even if the standard error is no terminal"},
       {"--quiet", flag("quiet", false), "Show no progress"}},
      [request](const Host& host) {
        require<Misuse>(std::get<int>(request->flags["limit"]) >= 0, "--limit cannot be negative");
        return run_on_pictures(*request, host);
      }};
  add_option_flags(command, request->options);
  return command;
}

}  // namespace sampan::cli
