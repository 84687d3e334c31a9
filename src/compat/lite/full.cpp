// What only the full library has.
#include "compat/lite/state.h"
#include "core/files.h"
#include "formats/archive.h"
#include "formats/native/native.h"
#include "formats/read.h"
#include "formats/write.h"
#include "optimize/optimize.h"

namespace paddle::lite_api {
namespace {

namespace fs = std::filesystem;

/// What is saved does not load in Paddle, so it must not take the place of its source.
void require_other_file(const fs::path& target, const sampan::compat::Origin& origin) {
  if (!origin.graph_bytes.empty()) return;
  std::error_code absent;
  const fs::path named = origin.path, folder = fs::is_directory(named, absent) ? named : named.parent_path();
  const fs::path graph =
      origin.weights.empty() ? sampan::formats::locate(sampan::formats::Files(named)) : named;
  // Files of the last two names may be the model's, though the config omits them.
  for (const fs::path& own : {named, graph, fs::path(origin.weights), folder / "model", folder / "params"}) {
    sampan::require(!fs::equivalent(target, own, absent),
                    "{} is the model itself, and is not replaced: choose another output", target.string());
  }
}

}  // namespace

void PaddlePredictor::SaveOptimizedModel(const std::string& path, LiteModelType type, bool /*record_info*/) {
  using namespace sampan;
  require<UnsupportedError>(state_->config.has_value(),
                            "only the predictor of a CxxConfig can save its model");
  // Files are told apart by their contents, so these load under the names that the program expects.
  const bool is_one_file = type == LiteModelType::kNaiveBuffer;
  const fs::path graph = is_one_file ? fs::path(path + ".nb") : fs::path(path) / "model";
  const fs::path weights = fs::path(path) / "params";
  const compat::Origin origin = origin_of(*state_->config);
  require_other_file(graph, origin);
  if (!is_one_file) require_other_file(weights, origin);
  origin.visit([&](const auto&... model) {
    const Network network = optimize::made_portable(formats::read(model...));
    std::error_code reported_by_writing;
    fs::create_directories(graph.parent_path(), reported_by_writing);
    if (is_one_file) return write_atomically(graph, {formats::native::encode(network, {})});
    formats::write(network, graph, weights);
  });
}

}  // namespace paddle::lite_api
