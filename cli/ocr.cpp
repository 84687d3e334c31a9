#include "cli/command.h"

namespace sampan::cli {

Command ocr_command() {
  const auto request = std::make_shared<OcrRequest>();
  Command command{
      "ocr",
      "Print the text in pictures",
      {{"IMAGE", &request->images, "Pictures: PNG, JPEG, WebP, TIFF and the like"},
       {"--det", &request->det, "The model that finds lines: a folder, a hub name or \"builtin\"", "MODEL"},
       {"--rec", &request->rec, "The model that reads a line: a folder, a hub name or \"builtin\"", "MODEL"},
       {"--cls", &request->cls, "A model that tells which lines are upside down", "MODEL"},
       {"--dictionary", &request->dictionary, "The recognizer's characters, if it has no inference.yml",
        "FILE"},
       {"--json", &request->json, "Print one line of JSON for each picture, with scores and boxes"},
       {"--draw", &request->draw, "Write each picture with its boxes to DIR/NAME_ocr.png", "DIR"}},
      [request](const Host& host) {
        if (!host.ocr)
          throw UnsupportedError(
              "this program decodes no pictures: use the sampan command of the Python package");
        return host.ocr(*request);
      }};
  add_option_flags(command, request->options);
  return command;
}

}  // namespace sampan::cli
