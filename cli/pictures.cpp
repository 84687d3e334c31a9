// The commands that take pictures. Their flags are parsed here, and the host does the work.
#include <algorithm>

#include "cli/command.h"

namespace sampan::cli {
namespace {

/// A flag such as "--page-orientation", which the host gets as "page_orientation".
struct PictureFlag {
  std::string name;
  /// The default, whose type is the flag's.
  decltype(PictureRequest::flags)::mapped_type initial;
  std::string help;
  std::string value{};
  bool required = false;
};

Command picture_command(const std::string& name, const std::string& help, std::vector<PictureFlag> flags) {
  flags.insert(flags.end(), {{"--json", false, "Print one line of JSON for each page"},
                             {"--draw", "", "Write each page with what was found on it into DIR", "DIR"},
                             {"--dpi", 144, "The resolution at which a PDF's pages are drawn", "N"},
                             {"--progress", false, "Show progress even if the standard error is no terminal"},
                             {"--quiet", false, "Show no progress"}});
  const auto request = std::make_shared<PictureRequest>();
  request->command = name;
  Command command{
      name,
      help,
      {{"IMAGE", &request->images, "Pictures, PDFs, folders, or patterns such as 'scans/**/*.tif'"}},
      [request](const Host& host) {
        if (!host.pictures)
          throw UnsupportedError(
              "this program decodes no pictures: use the sampan command of the Python package");
        return host.pictures(*request);
      }};
  for (const PictureFlag& flag : flags) {
    std::string key = flag.name.substr(2);
    std::ranges::replace(key, '-', '_');
    const auto add = [&](auto& target) {
      command.flags.push_back({flag.name, &target, flag.help, flag.value, flag.required});
    };
    std::visit(add, request->flags[key] = flag.initial);
  }
  add_option_flags(command, request->options);
  return command;
}

}  // namespace

Command ocr_command() {
  return picture_command(
      "ocr", "Print the text in pictures and PDFs",
      {{"--det", "", "The model that finds lines: a folder, a hub name or \"builtin\"", "MODEL"},
       {"--rec", "", "The model that reads a line: a folder, a hub name or \"builtin\"", "MODEL"},
       {"--cls", "", "A model that tells which lines are upside down", "MODEL"},
       {"--dictionary", "", "The recognizer's characters, if it has no inference.yml", "FILE"},
       {"--pdf", "", "Write a searchable PDF: all pages to NAME.pdf, or one for each file into a folder",
        "PATH"}});
}

}  // namespace sampan::cli
