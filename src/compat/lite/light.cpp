// The light library leaves out the writers of models, as Paddle Lite's does.
#include "compat/lite/state.h"

namespace paddle::lite_api {

void PaddlePredictor::SaveOptimizedModel(const std::string& /*path*/, LiteModelType /*type*/,
                                         bool /*record_info*/) {
  sampan::fail<sampan::UnsupportedError>("only libpaddle_full_api_shared saves models; or use `sampan opt`");
}

}  // namespace paddle::lite_api
