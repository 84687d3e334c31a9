#include <CLI/CLI.hpp>
#include <cstdio>

#include "cli/command.h"
#include "cli/output.h"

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
      app.add_flag(names, *target, flag.help);
    } else if constexpr (std::is_same_v<T, Cleared>) {
      app.add_flag_callback(
          names, [target] { *target.target = false; }, flag.help);
    } else if constexpr (std::is_same_v<T, Each>) {
      app.add_option(names, flag.help)->type_name(flag.value)->take_all()->each(target);
    } else {
      CLI::Option* option = app.add_option(names, *target, flag.help)->type_name(flag.value);
      option->required(required);
      if constexpr (std::is_same_v<T, size_t*>) option->transform(CLI::AsSizeValue(true).description(""));
      if (*target != std::remove_pointer_t<T>{}) option->capture_default_str();
    }
  };
  std::visit(add, flag.target);
}

int report(const std::string& message, int status) {
  std::fflush(stdout);
  std::fprintf(stderr, "sampan: %s\n", readable(message).c_str());
  return status;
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
      return lost ? report("cannot write to the standard output", 1) : status;
    }
    std::fputs(app.help().c_str(), stderr);
    return 2;
  } catch (const CLI::Success& asked_for_help) {
    return app.exit(asked_for_help);
  } catch (const CLI::ParseError& error) {
    return report(std::string(error.what()) + " (see --help)", 2);
  } catch (const std::bad_alloc&) {
    return report("the system has no more memory to give", 1);
  } catch (const std::exception& error) {
    return report(error.what(), 1);
  }
}

}  // namespace sampan::cli
