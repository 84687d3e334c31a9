// A subcommand states its flags as data, so that only cli.cpp has to compile the parser.
#pragma once

#include <sampan/model.h>

#include <variant>

#include "cli/cli.h"

namespace sampan::cli {

/// The flags are malformed or do not go together. The exit status is then 2.
struct Misuse : Error {
  using Error::Error;
};

/// The target of a switch that turns something off.
struct Cleared {
  bool* target;
};

/// The target of a flag that may be repeated, or whose value needs parsing. It is called with each value.
using Each = std::function<void(const std::string&)>;

struct Flag {
  /// Such as "-o,--output". A name with no dash, such as "MODEL", is a required positional argument,
  /// and "[MODEL]" an optional one.
  std::string names;
  /// Where the value goes. A bool is a switch, and a vector takes all the values that follow.
  std::variant<bool*, Cleared, int*, double*, std::string*, std::vector<std::string>*, Each> target;
  std::string help;
  /// What the help calls the value, such as "DIR".
  std::string value{};
  bool required = false;
  /// What the help lists it under, if not with the command's own flags.
  std::string heading{};
};

struct Command {
  std::string name, help;
  std::vector<Flag> flags;
  /// Called once the flags are set, which point into state that it owns. Returns the exit status.
  std::function<int(const Host&)> run;

  void add_flags(const std::string& heading, std::vector<Flag> more);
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

constexpr const char* model_help = "A model's folder or file; in the Python package, also a hub name";

/// Hands a request to the host, or says that this one cannot take it.
int run_on_pictures(const PictureRequest& request, const Host& host);

/// The value of `flag`, typed as 0.02 or as 2%.
double parse_share(std::string_view flag, std::string_view typed);

/// Tells the user on the standard error, unless `message` is empty.
void warn(const std::string& message);

/// Adds the flags that say how a model is loaded: --threads, --isa and the rest.
void add_option_flags(Command& command, Options& options);

}  // namespace sampan::cli
