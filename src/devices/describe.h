// Ops as devices see them; docs/reference/plug-ins.md is the contract.
#pragma once

#include "devices/digest.h"
#include "ops/op.h"

namespace sampan::devices {

struct Attribute {
  const char* name;
  Ints integers;
  std::vector<double> reals{};
};

struct Description {
  /// Empty if devices have no such op.
  std::string op;
  /// The device sees this many inputs, of which the last may be absent. Any others have become attributes.
  int inputs = 1;
  std::vector<Attribute> attributes{};
  /// Why the op cannot go to a device as it is here, if it cannot.
  std::string objection{};

  void add_to(Digest& digest) const;
};

/// Sizes and operands may be unknown, and the attributes that depend on them then are too.
Description describe(const Op& op, Inputs in, const Types& out);

}  // namespace sampan::devices
