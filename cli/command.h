// A subcommand states its flags as data, so that only cli.cpp has to compile the parser.
#pragma once

#include <sampan/model.h>

#include <variant>

#include "cli/cli.h"

namespace sampan::cli {

/// The target of a switch that turns something off.
struct Cleared {
  bool* target;
};

/// The target of a flag that may be repeated. It is called with each value.
using Each = std::function<void(const std::string&)>;

struct Flag {
  /// Such as "-o,--output". A name with no dash, such as "MODEL", is a required positional argument,
  /// and "[MODEL]" an optional one.
  std::string names;
  /// Where the value goes. A bool is a switch, a vector takes many values, and a size_t takes bytes with
  /// a unit such as MB.
  std::variant<bool*, Cleared, int*, size_t*, double*, std::string*, std::vector<std::string>*, Each> target;
  std::string help;
  /// What the help calls the value, such as "DIR".
  std::string value{};
  bool required = false;
};

struct Command {
  std::string name, help;
  std::vector<Flag> flags;
  /// Called once the flags are set, which point into state that it owns. Returns the exit status.
  std::function<int(const Host&)> run;
};

Command ocr_command();
Command classify_command();
Command detect_command();
Command layout_command();
Command segment_command();
Command opt_command();
Command eval_command();
Command run_command();
Command inspect_command();
Command bench_command();
Command compare_command();

constexpr const char* model_help = "A model's folder, its graph file, or a .sampan file";

/// Hands a request to the host, or says that this one cannot take it.
int run_on_pictures(const PictureRequest& request, const Host& host);

/// Adds the flags that say how a model is loaded: --threads, --isa and the rest.
void add_option_flags(Command& command, Options& options);

}  // namespace sampan::cli
