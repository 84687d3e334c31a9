#include "optimize/optimize.h"

#include "core/memory.h"
#include "core/thread_pool.h"
#include "core/utf8.h"
#include "formats/read.h"
#include "kernels/dispatch.h"
#include "optimize/output.h"
#include "optimize/shrink.h"
#include "runtime/engine.h"

namespace sampan::optimize {

namespace fs = std::filesystem;

namespace {

std::optional<DType> dtype_of_weights(const std::string& name) {
  if (name.empty()) return std::nullopt;
  require(name == "int8" || name == "int16" || name == "fp16",
          "weights can be stored as int8, int16 or fp16, not as \"{}\"", escaped(name));
  return name == "int8" ? DType::i8 : name == "int16" ? DType::i16 : DType::f16;
}

}  // namespace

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
  const Output destination(output, model);
  const std::optional<DType> storage = dtype_of_weights(recipe.weights);
  require(!recipe.int8 || recipe.int8->tolerance.value_or(0) >= 0,
          "the tolerance must be 0 or more, such as 0.02 for 2%");
  ThreadPool pool(threads_for({.threads = recipe.threads}));
  Context context(std::make_shared<Memory>(), kernels::best(), &pool);

  Network network = made_portable(formats::read(model));
  network.sparse |= recipe.sparse;
  Outcome outcome;
  try {
    if (recipe.int8) outcome.report = quantize(network, *recipe.int8, context);
  } catch (const UnsupportedError&) {
    rethrow_at(network.source, Phase::load);
  }
  if (storage) network.graph = with_narrow_weights(*network.graph, *storage, context);
  outcome.warning = destination.write(network);
  return outcome;
}

}  // namespace sampan::optimize
