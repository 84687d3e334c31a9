// What the parts of the stand-in for Paddle Lite share.
#pragma once

#include "compat/lite/include/paddle_api.h"
#include "compat/session.h"

namespace paddle::lite_api {

struct PaddlePredictor::State : sampan::compat::Session {
  /// What the model was loaded from, if that was a CxxConfig.
  std::optional<CxxConfig> config{};
};

constexpr bool is_cpu(TargetType target) {
  return target == TARGET(kHost) || target == TARGET(kX86) || target == TARGET(kARM) ||
         target == TARGET(kAny);
}

/// It points into `config`.
sampan::compat::Origin origin_of(const CxxConfig& config);

}  // namespace paddle::lite_api
