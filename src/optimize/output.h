// Writing an optimized model as a `.sampan` file or as Paddle files.
#pragma once

#include <filesystem>

#include "formats/settings.h"
#include "graph/network.h"

namespace sampan::optimize {

/// Where an optimized model goes. All that can be checked is checked at once, before the long work.
class Output {
 public:
  /// `model` is where the network comes from. Its own settings go with it, unless `settings` names a file.
  Output(std::filesystem::path path, const std::filesystem::path& model,
         const std::filesystem::path& settings);

  /// Returns a warning for the user, or nothing.
  std::string write(const Network& network) const;

 private:
  std::filesystem::path path_;
  std::vector<formats::SettingsFile> settings_;
};

}  // namespace sampan::optimize
