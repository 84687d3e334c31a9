#include "optimize/optimize.h"

#include "core/memory.h"
#include "core/thread_pool.h"
#include "formats/read.h"
#include "kernels/dispatch.h"
#include "optimize/int8.h"
#include "optimize/output.h"
#include "optimize/shrink.h"
#include "runtime/engine.h"

namespace sampan::optimize {

namespace fs = std::filesystem;

Network made_portable(Network network) try {
  // The constants that are folded here end up in the file, whose bytes should not depend on the CPU.
  Context context(std::make_shared<Memory>(), kernels::baseline());
  if (!network.portable) network.graph = passes::portable(std::move(network.graph), context);
  network.weights.clear();
  network.portable = true;
  return network;
} catch (...) {
  rethrow_at(network.source, Phase::load);
}

Outcome convert(const fs::path& model, const fs::path& output, const Recipe& recipe) {
  const Output destination(output, model, recipe.settings);
  const std::optional<DType> narrow = recipe.weights_dtype();
  require(recipe.tolerance.value_or(0) >= 0, "the tolerance must be 0 or more, such as 0.02 for 2%");
  ThreadPool pool(threads_for({.threads = recipe.threads}));
  Context context(std::make_shared<Memory>(), kernels::best(), &pool);

  Network network = made_portable(formats::read(model));
  network.sparse |= recipe.sparse;
  Outcome outcome;
  try {
    if (recipe.int8) {
      outcome.report = quantize(network, recipe, context);
    } else if (narrow) {
      outcome.report = shrink(network, *narrow, recipe, context);
    }
  } catch (const UnsupportedError&) {
    rethrow_at(network.source, Phase::load);
  }
  if (outcome.report) outcome.warnings = outcome.report->warnings;
  if (const std::string warning = destination.write(network); !warning.empty())
    outcome.warnings.push_back(warning);
  return outcome;
}

}  // namespace sampan::optimize
