#pragma once

#include "ops/op.h"

namespace sampan {

/// (x [..., K], weight [K, N], bias [N]?): x * weight + bias in float32. As one op it is one call and one
/// entry on the tape, which is most of the time that a small layer takes.
struct Linear {
  static constexpr const char* name = "linear";

  Types infer(Inputs in) const;
  void run(const Call& call) const;
  Values expand(const Values& in) const;
  Values gradient(const Backward& b) const;
  Kept keeps(const Backward& b) const;
};

/// For any float dtype, and a bias that broadcasts.
Value linear(Value x, Value weight, Value bias);

}  // namespace sampan
