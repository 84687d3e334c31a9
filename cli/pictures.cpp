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
      [request](const Host& host) { return run_on_pictures(*request, host); }};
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

/// The flags of a task, then `more`.
std::vector<PictureFlag> task_flags(std::vector<PictureFlag> more) {
  more.insert(
      more.begin(),
      {{"--model", "", "A folder, a file or a hub name", "MODEL", true},
       {"--labels", "", "The names of the classes, one a line", "FILE"},
       {"--settings", "", "In place of the model's inference.yml, infer_cfg.yml or deploy.yaml", "FILE"}});
  return more;
}

/// These are text, so that they can be left out.
std::vector<PictureFlag> scored_task_flags() {
  return task_flags(
      {{"--top", "", "The most answers for a picture (default: as the settings say)", "N"},
       {"--threshold", "", "The score that an answer must exceed (default: as the settings say)", "X"}});
}

}  // namespace

int run_on_pictures(const PictureRequest& request, const Host& host) {
  if (!host.pictures)
    throw UnsupportedError("this program decodes no pictures: use the sampan command of the Python package");
  return host.pictures(request);
}

Command classify_command() {
  return picture_command("classify", "Tell what pictures show", scored_task_flags());
}

Command detect_command() {
  return picture_command("detect", "Find objects in pictures", scored_task_flags());
}

Command layout_command() {
  return picture_command("layout", "Find the parts of pages, in reading order", scored_task_flags());
}

Command segment_command() {
  return picture_command(
      "segment", "Give each pixel of pictures a class",
      task_flags(
          {{"--masks", "", "Write each picture's classes into DIR, as the values of a grey PNG", "DIR"}}));
}

Command ocr_command() {
  return picture_command(
      "ocr", "Print the text in pictures and PDFs",
      {{"--det", "", "The model that finds lines: a folder, a hub name or \"builtin\"", "MODEL"},
       {"--rec", "", "The model that reads a line: a folder, a hub name or \"builtin\"", "MODEL"},
       {"--cls", "", "A model that tells which lines are upside down", "MODEL"},
       {"--dictionary", "", "The recognizer's characters, if it has no inference.yml", "FILE"},
       {"--orientation", "", "A model that tells which way up a page is", "MODEL"},
       {"--unwarp", "", "A model that flattens a bent page", "MODEL"},
       {"--table", "", "A model that finds the cells of a table", "MODEL"},
       {"--table-dictionary", "", "The table model's tokens, if it has no inference.yml", "FILE"},
       {"--layout", "", "A model that finds the tables on a page; without it, the page is one table",
        "MODEL"},
       {"--tables", "", "Write each table into DIR, as HTML and as CSV", "DIR"},
       {"--pdf", "", "Write a searchable PDF: all pages to NAME.pdf, or one for each file into a folder",
        "PATH"}});
}

}  // namespace sampan::cli
