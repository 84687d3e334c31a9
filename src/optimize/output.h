#pragma once

#include <filesystem>

#include "formats/settings.h"
#include "graph/network.h"

namespace sampan::optimize {

/// Where an optimized model goes. All that can be checked is checked at once, before the long work.
class Output {
 public:
  /// `model` is where the network comes from, and so the settings that go with it.
  Output(std::filesystem::path path, const std::filesystem::path& model);

  /// Returns a warning for the user, or nothing.
  std::string write(const Network& network) const;

 private:
  std::filesystem::path path_;
  std::vector<formats::SettingsFile> settings_;
};

}  // namespace sampan::optimize
