// Reads damaged files, in whichever format the corpus has, and runs what loads.
#include "formats/read.h"
#include "harness.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace sampan;
  const fuzz::Case input(data, size);
  // Buffers of their own let the sanitizer see a read past the end of either.
  const std::vector graph(input.graph.begin(), input.graph.end()),
      weights(input.weights.begin(), input.weights.end());
  fuzz::Choices choices(input.choices);
  try {
    fuzz::exercise(formats::read(graph, weights), choices);
  } catch (const Error&) {
  }
  return 0;
}
