// Reads `.sampan` files, and runs what loads. A checksum would stop nearly every mutation, so a case holds
// the sections, and gets a sound frame around them. Its choices may also edit one node.
#include "formats/native/native.h"

#include <random>

#include "edits.h"
#include "formats/native/container.h"

namespace {

using namespace sampan;
namespace native = formats::native;

/// A buffer of the exact size lets the sanitizer see a read past its end.
void with_file(std::string_view bytes, FunctionRef<void(const formats::Source&)> use) try {
  const std::vector file(bytes.begin(), bytes.end());
  use(formats::Source(std::as_bytes(std::span(file))));
} catch (const Error&) {
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const fuzz::Case input(data, size);
  const std::string_view graph = formats::as_text(input.graph), weights = formats::as_text(input.weights);
  fuzz::Choices choices(input.choices);
  // The same bytes as a whole file, and as its settings.
  const auto find_settings = [](const formats::Source& file) {
    native::find_settings(file, "inference.yml");
  };
  with_file(graph, find_settings);
  with_file(native::framed({graph, "", ""}), find_settings);
  with_file(native::framed({"", graph, weights}), [&](const formats::Source& file) {
    const Network network = native::read(file);
    fuzz::exercise(choices.below(4) == 0 ? network : fuzz::edited(network, choices), choices);
  });
  return 0;
}

// Bytes alone seldom change an attribute and keep the graph valid, so half of the mutations only draw new
// choices.
extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
  constexpr size_t count = 48;
  const size_t start = size - fuzz::Case(data, size).choices.size();
  if (seed % 2 == 0 || start + count > most) return LLVMFuzzerMutate(data, size, most);
  if (seed % 4 == 1 && size == start + count) return start + LLVMFuzzerMutate(data + start, count, count);
  std::minstd_rand random(seed);
  for (size_t i = 0; i < count; ++i) data[start + i] = static_cast<uint8_t>(random() >> 8);
  return start + count;
}
