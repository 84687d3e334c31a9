// The `sampan` command, for the stand-alone program and for the Python package.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace sampan::cli {

/// What the program around the command adds to it.
struct Host {
  /// The path of the model that the user named. The stand-alone program knows no hub.
  std::function<std::string(const std::string& name)> locate = [](const std::string& name) { return name; };
};

/// Runs a command line, given without the program's name. Returns 0, 1 after an error or 2 after misuse.
int main(const std::vector<std::string>& arguments, const Host& host);

}  // namespace sampan::cli
