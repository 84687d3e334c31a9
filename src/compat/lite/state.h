#pragma once

#include "compat/lite/include/paddle_api.h"
#include "compat/session.h"

namespace paddle::lite_api {

struct PaddlePredictor::State : sampan::compat::Session {
  /// What the model was loaded from, if that was a CxxConfig.
  std::optional<CxxConfig> config{};
};

/// It points into `config`.
sampan::compat::Origin origin_of(const CxxConfig& config);

}  // namespace paddle::lite_api
