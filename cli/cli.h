// The `sampan` command, for the stand-alone program and for the Python package.
#pragma once

#include <sampan/model.h>

#include <functional>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "optimize/samples.h"

namespace sampan::cli {

/// A command that takes pictures, with its flags by name, such as "det". One that was left out is empty.
struct PictureRequest {
  std::string command;
  std::vector<std::string> images;
  std::map<std::string, std::variant<std::string, bool, int, double>> flags;
  Options options;
};

/// What the program around the command adds to it.
struct Host {
  /// The path of the model that the user named. The stand-alone program knows no hub.
  std::function<std::string(const std::string& name)> locate = [](const std::string& name) { return name; };
  /// Does the command's work and returns its status. The stand-alone program decodes no pictures.
  std::function<int(const PictureRequest&)> pictures;
  /// What a folder holds to try a model on. `settings`, unless empty, is the file that says how to prepare
  /// pictures. The stand-alone program finds arrays only.
  std::function<optimize::Samples(const std::string& model, const std::string& folder,
                                  const std::string& settings)>
      samples;
};

/// Runs a command line, given without the program's name. Returns 0, 1 after a failure, or 2 if the flags are
/// malformed or do not go together.
int main(const std::vector<std::string>& arguments, const Host& host);

}  // namespace sampan::cli
