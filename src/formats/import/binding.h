// What one of a file's variables holds at some point of the translation.
#pragma once

#include "graph/graph.h"

namespace sampan::formats {

struct Binding {
  enum Kind : uint8_t {
    unset,
    tensor,  // one value
    list,    // a PIR vector, or a tensor array whose length is known: a value for each tensor
    array,   // any other tensor array: the two values of ops/tensor/array.h
  };
  Kind kind = unset;
  Values values{};
  /// A tensor's offsets.
  Values lod{};

  static Binding of(Value value) { return {tensor, {value}}; }

  /// `values`, then `lod`: what crosses into or out of a block.
  Values parts() const;
  /// The same binding over other parts, which are taken from the front of `parts`.
  Binding with_parts(std::span<const Value>& parts) const;
  Binding captured_by(Graph& graph) const;
};

/// A list that is not empty as an array; anything else as it is.
Binding packed(const Binding& binding);
/// An array with no items, for items of a dtype and a rank.
Binding empty_array(Builder& graph, DType dtype, int item_rank);
/// `item` with `rank` axes, where the difference is only that between [] and [1].
Value as_item(Value item, int rank);

/// Gives two bindings of one variable, which reach the same point by different paths, the same kind, dtypes
/// and ranks. Each lives in its own graph. One that is unset, or a mere stand-in, takes after the other.
void conform(Graph& graph_a, Binding& a, Graph& graph_b, Binding& b);

}  // namespace sampan::formats
