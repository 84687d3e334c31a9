#include "optimize/optimize.h"

#include "core/memory.h"
#include "formats/read.h"
#include "kernels/dispatch.h"
#include "optimize/output.h"
#include "passes/passes.h"

namespace sampan::optimize {

namespace fs = std::filesystem;

Network optimized(Network network, const Recipe& recipe) try {
  // The constants that are folded here end up in the file, whose bytes should not depend on the CPU.
  Context context(std::make_shared<Memory>(), kernels::baseline());
  if (!network.portable) network.graph = passes::portable(std::move(network.graph), context);
  network.weights.clear();
  network.portable = true;
  network.sparse |= recipe.sparse;
  return network;
} catch (...) {
  rethrow_at(network.source, Phase::load);
}

Outcome convert(const fs::path& model, const fs::path& output, const Recipe& recipe) {
  const Output destination(output, model);
  return {.warning = destination.write(optimized(formats::read(model), recipe))};
}

}  // namespace sampan::optimize
