#include "cli/command.h"

namespace sampan::cli {

void add_option_flags(Command& command, Options& options) {
  const std::vector<Flag> flags = {
      {"--threads", &options.threads, "Threads to use (default: the cores available)", "N"},
      {"--memory-limit", &options.memory_limit, "The most memory that a model may hold, such as 200MB",
       "SIZE"},
      {"--isa", &options.isa, "The newest instruction set to use, such as avx2", "NAME"},
      {"--precision", &options.precision, "The arithmetic to use", "NAME"},
      {"--device", &options.device, "Where the model runs", "NAME"},
      {"--no-optimize", Cleared{&options.optimize}, "Run the graph op by op, as the file has it"},
  };
  command.flags.insert(command.flags.end(), flags.begin(), flags.end());
}

}  // namespace sampan::cli
