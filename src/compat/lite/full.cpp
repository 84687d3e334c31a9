// What only the full library has.
#include "compat/lite/state.h"
#include "core/files.h"
#include "formats/native/native.h"
#include "formats/read.h"
#include "formats/write.h"
#include "optimize/optimize.h"

namespace paddle::lite_api {

void PaddlePredictor::SaveOptimizedModel(const std::string& path, LiteModelType type, bool /*record_info*/) {
  using namespace sampan;
  require<UnsupportedError>(state_->config.has_value(),
                            "only the predictor of a CxxConfig can save its model");
  origin_of(*state_->config).visit([&](const auto&... model) {
    const Network network = optimize::made_portable(formats::read(model...));
    // Files are told apart by their contents, so these load under the names that the program expects.
    if (type == LiteModelType::kNaiveBuffer)
      return write_atomically(path + ".nb", {formats::native::encode(network, {})});
    const std::filesystem::path folder = path;
    std::filesystem::create_directories(folder);
    formats::write(network, folder / "saving");
    std::error_code no_weights;
    std::filesystem::rename(folder / "saving.pdiparams", folder / "params", no_weights);
    std::filesystem::rename(folder / "saving.json", folder / "model");
  });
}

}  // namespace paddle::lite_api
