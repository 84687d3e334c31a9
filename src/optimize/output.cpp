#include "optimize/output.h"

#include "core/files.h"
#include "core/utf8.h"
#include "formats/archive.h"
#include "formats/native/native.h"
#include "formats/read.h"
#include "formats/write.h"
#include "vision/settings.h"

namespace sampan::optimize {

namespace fs = std::filesystem;

namespace {

std::vector<formats::SettingsFile> settings_to_store(const fs::path& model, const fs::path& file) {
  if (file.empty()) return formats::all_settings(model);
  // This refuses a file that is missing or is not YAML.
  const auto accept = [](const vision::Settings&) {};
  vision::use_settings(model, accept, file);
  std::optional<formats::SettingsFile> found = formats::find_settings(file, file.filename().string());
  require<ModelError>(found.has_value(), "{}: there is no such file", escaped(file.string()));
  // The pipelines tell the kinds of settings apart by their contents, and all of them look for this name.
  return {{"inference.yml", std::move(found->text)}};
}

}  // namespace

Output::Output(fs::path path, const fs::path& model, const fs::path& settings) : path_(std::move(path)) {
  const std::string name = escaped(path_.string());
  require(path_.string().find('\0') == std::string::npos, "the output's path holds a NUL character");
  require(path_.extension() == ".sampan" || path_.extension() == ".json",
          "the output must end in .sampan, or in .json for Paddle files, and \"{}\" does not", name);
  std::error_code ignored;
  require(!fs::is_directory(path_, ignored), "cannot write {}: it is a folder", name);
  require(!path_.has_parent_path() || fs::is_directory(path_.parent_path(), ignored),
          "cannot write {}: its folder does not exist", name);
  const fs::path graph = formats::locate(formats::Files(model));
  if (path_.extension() == ".sampan") {
    settings_ = settings_to_store(model, settings);
    return;
  }
  require(settings.empty(), "only a .sampan file can hold settings, and \"{}\" is not one", name);
  // Unlike a .sampan file, which is made again from its source, these could be the only copy of a model.
  const bool is_its_stem =
      !graph.has_extension() && fs::equivalent(graph, fs::path(path_).replace_extension(), ignored);
  require(!fs::equivalent(graph, path_, ignored) && !is_its_stem &&
              !fs::exists(fs::path(path_).replace_extension(".pdmodel"), ignored),
          "writing {} would replace the weights of the model of that name: choose another", name);
}

std::string Output::write(const Network& network) const {
  if (path_.extension() == ".json") {
    std::string lacking;
    for (const std::string& what : formats::write_for_viewing(network, fs::path(path_).replace_extension()))
      lacking += "\n  " + what;
    return lacking.empty() ? ""
                           : "these files are for viewing only. Netron can show them, but neither Paddle nor "
                             "Sampan can run them, because Sampan cannot write these as Paddle's ops:" +
                                 lacking;
  }
  const std::string bytes = formats::native::encode(network, settings_);
  try {
    // The reader's limits and checks are the format's. A file that fails them must not take another's place.
    formats::native::read(formats::Source(std::as_bytes(std::span(bytes))));
  } catch (...) {
    rethrow_at(text("{} does not fit a .sampan file", network.source), Phase::load);
  }
  write_atomically(path_, {bytes});
  return {};
}

}  // namespace sampan::optimize
