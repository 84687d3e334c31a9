// x[...] and x[...] = value, by NumPy's rules.
#pragma once

#include "eager/session.h"

namespace sampan::eager {

/// One of the things between the brackets.
struct Subscript {
  enum Kind : uint8_t { place, range, new_axis, ellipsis, tensor };
  Kind kind = ellipsis;
  /// A place is `start`.
  int64_t start = 0, stop = 0, step = 1;
  /// Places, or a boolean mask.
  Value value{};
  /// Bounds that a trace computes, which stand for `start` and `stop`.
  Value from{}, to{};
};

bool has_tensor(std::span<const Subscript> subscripts);
/// A view, unless there is a tensor among the subscripts.
Value subscript(Value x, std::span<const Subscript> subscripts);
void assign_subscript(Session& session, const Var& target, std::span<const Subscript> subscripts,
                      Value value);

}  // namespace sampan::eager
