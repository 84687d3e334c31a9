#pragma once

#include "ops/op.h"

namespace sampan {

/// Throws when it runs. It takes the place of a branch that cannot work, and that may never be taken.
struct Failure {
  static constexpr const char* name = "failure";
  /// It has no inputs, and would otherwise count as a constant.
  static constexpr bool is_random = true;
  std::string message;
  Types types{};

  Types infer(Inputs /*in*/) const { return types; }
  void run(const Call& /*call*/) const { throw InputError(message); }
};

}  // namespace sampan
