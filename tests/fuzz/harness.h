// What the fuzzers share. Any outcome but a result or a sampan::Error is a finding.
#pragma once

#include "formats/source.h"
#include "graph/network.h"

namespace sampan::fuzz {

using formats::Bytes;

/// A fuzzer's input: a graph file, its weights and a few bytes of choices, with a marker between them.
struct Case {
  Case(const uint8_t* data, size_t size);

  Bytes graph, weights, choices;
};

/// Bytes to decide by, which are zeros once they run out.
class Choices {
 public:
  explicit Choices(Bytes bytes) : rest_(bytes) {}

  bool any_left() const { return !rest_.empty(); }
  /// A number below `count`, which is not 0.
  size_t below(size_t count);
  /// Small numbers mostly, and the edges of the integer types.
  int64_t integer();
  double number();
  /// A tensor of small numbers, or now and then of wild ones.
  Tensor tensor(DType dtype, const Shape& shape);

 private:
  Bytes rest_;
};

/// Loads the network, under a memory limit, and runs it twice, each time with a deadline.
void exercise(Network network, Choices& choices);

}  // namespace sampan::fuzz
