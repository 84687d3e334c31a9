// The `sampan` command, for the stand-alone program and for the Python package.
#pragma once

#include <sampan/model.h>

#include <functional>
#include <string>
#include <vector>

namespace sampan::cli {

/// The flags of `sampan ocr`. One that was left out is empty.
struct OcrRequest {
  std::vector<std::string> images;
  std::string det, rec, cls, dictionary, draw;
  bool json = false;
  Options options;
};

/// What the program around the command adds to it.
struct Host {
  /// The path of the model that the user named. The stand-alone program knows no hub.
  std::function<std::string(const std::string& name)> locate = [](const std::string& name) { return name; };
  /// Does the work of `sampan ocr` and returns its status. The stand-alone program decodes no pictures.
  std::function<int(const OcrRequest&)> ocr;
};

/// Runs a command line, given without the program's name. Returns 0, 1 after an error or 2 after misuse.
int main(const std::vector<std::string>& arguments, const Host& host);

}  // namespace sampan::cli
