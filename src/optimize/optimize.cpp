#include "optimize/optimize.h"

#include "core/memory.h"
#include "core/utf8.h"
#include "formats/read.h"
#include "formats/write.h"
#include "kernels/dispatch.h"
#include "passes/passes.h"

namespace sampan::optimize {

namespace fs = std::filesystem;

Network optimized(Network network, const Recipe& recipe) try {
  Context context(std::make_shared<Memory>(), kernels::best());
  if (!network.portable) network.graph = passes::portable(std::move(network.graph), context);
  network.weights.clear();
  network.portable = true;
  network.sparse |= recipe.sparse;
  return network;
} catch (...) {
  rethrow_at(network.source, Phase::load);
}

void convert(const fs::path& model, const fs::path& output, const Recipe& recipe) {
  require(output.extension() == ".json", "the output must end in .json, and {} does not",
          escaped(output.string()));
  formats::write(optimized(formats::read(model), recipe), fs::path(output).replace_extension());
}

}  // namespace sampan::optimize
