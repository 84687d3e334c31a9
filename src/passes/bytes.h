// Keeping quantized maps as bytes, in a graph that is being built.
#pragma once

#include <map>

#include "ops/fused/code.h"
#include "passes/rewrite.h"

namespace sampan::passes {

/// How many ops back a search for bytes goes, which keeps the pass linear in the size of the graph.
constexpr int max_depth = 8;

/// Bytes, and the code that makes some value of them.
struct Bytes {
  Value value;
  fused::CodePointer code;

  /// What `x` is made of, if it is decoded bytes, or a view or a cast of those. Views are applied to the
  /// bytes.
  static Bytes of(Value x, int depth = max_depth);
  explicit operator bool() const { return static_cast<bool>(value); }
  Value decoded() const { return apply_op(fused::Decode{code}, {value}); }
};

/// Applies to bytes the ops that only move or choose elements, and encodes no value twice.
class ByteMoves {
 public:
  /// For a Quantize, a Dequantize, a concat, a max pool, a nearest resize or a spatial mean, its output by
  /// way of bytes. Absent if it cannot be had so.
  Value apply(const Op& op, const Values& in);

 private:
  Value encode(Value x, const fused::CodePointer& code, int depth);
  Value encode_afresh(Value x, const fused::CodePointer& code, int depth);

  std::multimap<int, Bytes> encoded_;
};

}  // namespace sampan::passes
