// The one file that knows the parser: it turns each Command into a subcommand, and errors into exit statuses.
#include <CLI/CLI.hpp>
#include <cstdio>

#include "cli/command.h"

namespace sampan::cli {
namespace {

std::vector<Command> commands() {
  return {ocr_command(),     classify_command(), detect_command(), layout_command(),
          segment_command(), opt_command(),      eval_command(),   run_command(),
          inspect_command(), bench_command(),    compare_command()};
}

void add_flag(CLI::App& app, const Flag& flag) {
  const bool optional = flag.names.front() == '[';
  const bool required = flag.required || (!optional && flag.names.front() != '-');
  const std::string names = optional ? flag.names.substr(1, flag.names.size() - 2) : flag.names;
  const auto add = [&]<class T>(T target) {
    if constexpr (std::is_same_v<T, bool*>) {
      return app.add_flag(names, *target, flag.help);
    } else if constexpr (std::is_same_v<T, Cleared>) {
      const auto clear = [target] { *target.target = false; };
      return app.add_flag_callback(names, clear, flag.help);
    } else if constexpr (std::is_same_v<T, Each>) {
      return app.add_option(names, flag.help)->take_all()->each(target);
    } else {
      CLI::Option* option = app.add_option(names, *target, flag.help);
      // Most often a shell variable that was never set, which must not pass for a flag that was left out.
      option->check([](const std::string& value) { return std::string(value.empty() ? "it is empty" : ""); });
      return *target == std::remove_pointer_t<T>{} ? option : option->capture_default_str();
    }
  };
  CLI::Option* option = std::visit(add, flag.target)->type_name(flag.value)->required(required);
  if (!flag.heading.empty()) option->group(flag.heading);
}

int failure(const std::string& message) {
  warn(message);
  return 1;
}

int misuse(const std::string& message) {
  warn(message + " (see --help)");
  return 2;
}

}  // namespace

int main(const std::vector<std::string>& arguments, const Host& host) {
  CLI::App app("Runs PaddlePaddle models.", "sampan");
  app.set_version_flag("--version", "sampan " SAMPAN_VERSION, "Print the version and exit");
  app.require_subcommand(0, 1);
  app.allow_windows_style_options(false);  // A path may start with a slash there too.
  const std::vector<Command> all = commands();
  for (const Command& command : all) {
    CLI::App* parser = app.add_subcommand(command.name, command.help);
    for (const Flag& flag : command.flags) add_flag(*parser, flag);
  }
  try {
    app.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
    for (const Command& command : all) {
      if (!app.got_subcommand(command.name)) continue;
      const int status = command.run(host);
      const bool lost = std::fflush(stdout) != 0 || std::ferror(stdout) != 0;
      return lost ? failure("cannot write to the standard output") : status;
    }
    std::fputs(app.help().c_str(), stderr);
    return 2;
  } catch (const CLI::Success& asked_for_help) {
    return app.exit(asked_for_help);
  } catch (const CLI::ParseError& error) {
    return misuse(error.what());
  } catch (const Misuse& error) {
    return misuse(error.what());
  } catch (const std::bad_alloc&) {
    return failure("the system has no more memory to give");
  } catch (const std::exception& error) {
    return failure(error.what());
  }
}

}  // namespace sampan::cli
