// Paddle Lite's predictor, and how its configs become a model.
#include <algorithm>
#include <map>

#include "compat/lite/state.h"

namespace paddle::lite_api {
namespace {

using namespace sampan::compat;
using sampan::Options;

Options options_of(const ConfigBase& config, bool is_float16) {
  Options options{.threads = usable_threads(std::max(config.threads(), config.x86_math_num_threads()))};
  if (is_float16) options.precision = "fp16";
  const PowerMode mode = config.power_mode();
  if (mode == LITE_POWER_HIGH || mode == LITE_POWER_RAND_HIGH) options.cores = "big";
  if (mode == LITE_POWER_LOW || mode == LITE_POWER_RAND_LOW) options.cores = "little";
  return options;
}

Options opencl_options_of(const ConfigBase& config) {
  Options options = options_of(config, config.opencl_precision() == CL_PRECISION_FP16);
  options.device = "opencl";
  options.cache_dir = config.opencl_binary_path();
  return options;
}

/// On the first of the valid places that can be had.
sampan::Model model_of(const CxxConfig& config) {
  const Origin origin = origin_of(config);
  if (config.valid_places().empty()) return origin.load(options_of(config, false));
  std::map<TargetType, std::string> refusals;
  for (const Place& place : config.valid_places()) {
    if (is_cpu(place.target)) return origin.load(options_of(config, place.precision == PRECISION(kFP16)));
    // Programs list a device once for each precision and layout.
    const bool is_new = refusals.emplace(place.target, "Sampan has no such device").second;
    try {
      if (is_new && place.target == TARGET(kOpenCL)) return origin.load(opencl_options_of(config));
    } catch (const sampan::ModelError&) {  // No other place would help.
      throw;
    } catch (const sampan::Error& error) {
      refusals[place.target] = error.what();
    }
  }
  const auto& [target, reason] = *refusals.find(config.valid_places().front().target);
  sampan::fail<sampan::UnsupportedError>("none of the valid places can be used ({}: {}); add kARM or kX86",
                                         TargetToStr(target), reason);
}

std::shared_ptr<PaddlePredictor> predictor_of(const sampan::Model& model,
                                              const std::optional<CxxConfig>& config) {
  return std::make_shared<PaddlePredictor>(
      std::make_shared<PaddlePredictor::State>(PaddlePredictor::State{Session(model), config}));
}

std::unique_ptr<Tensor> tensor_at(const Slots& slots, int index, std::string_view kind) {
  sampan::require(index >= 0 && index < std::ssize(slots), "there is no {} {}; the model has {}", kind, index,
                  slots.size());
  return std::make_unique<Tensor>(slots[index]);
}

std::unique_ptr<Tensor> tensor_named(const Session& session, const std::string& name) {
  std::shared_ptr<Slot> slot = find(session.inputs, name);
  if (!slot) slot = find(session.outputs, name);
  return slot ? std::make_unique<Tensor>(slot) : nullptr;
}

}  // namespace

Origin origin_of(const CxxConfig& config) {
  const CxxModelBuffer& buffer = config.get_model_buffer();
  return {config.model_file().empty() ? config.model_dir() : config.model_file(),
          config.model_file().empty() ? "" : config.param_file(), buffer.get_program(), buffer.get_params()};
}

template <>
std::shared_ptr<PaddlePredictor> CreatePaddlePredictor(const CxxConfig& config) {
  return predictor_of(model_of(config), config);
}

template <>
std::shared_ptr<PaddlePredictor> CreatePaddlePredictor(const MobileConfig& config) {
  const std::string& file = config.lite_model_file();
  const Origin origin{file.empty() ? config.model_dir() : file, "", config.model_buffer(),
                      config.param_buffer()};
  return predictor_of(origin.load(options_of(config, config.precision_mode() == LITE_PRECISION_LOW)),
                      std::nullopt);
}

std::vector<std::string> PaddlePredictor::GetInputNames() const { return names_of(state_->inputs); }

std::vector<std::string> PaddlePredictor::GetOutputNames() const { return names_of(state_->outputs); }

std::unique_ptr<Tensor> PaddlePredictor::GetInput(int index) {
  return tensor_at(state_->inputs, index, "input");
}

std::unique_ptr<Tensor> PaddlePredictor::GetInputByName(const std::string& name) {
  return std::make_unique<Tensor>(get(state_->inputs, name, "input"));
}

std::unique_ptr<const Tensor> PaddlePredictor::GetOutput(int index) const {
  return tensor_at(state_->outputs, index, "output");
}

std::unique_ptr<const Tensor> PaddlePredictor::GetOutputByName(const std::string& name) const {
  return std::make_unique<Tensor>(get(state_->outputs, name, "output"));
}

std::unique_ptr<const Tensor> PaddlePredictor::GetTensor(const std::string& name) const {
  return tensor_named(*state_, name);
}

std::unique_ptr<Tensor> PaddlePredictor::GetMutableTensor(const std::string& name) {
  return tensor_named(*state_, name);
}

void PaddlePredictor::Run() { state_->run(); }

std::shared_ptr<PaddlePredictor> PaddlePredictor::Clone() const {
  return predictor_of(state_->model, state_->config);
}

bool PaddlePredictor::TryShrinkMemory() {
  state_->model.release_scratch();
  return true;
}

std::string PaddlePredictor::GetVersion() const { return "sampan " SAMPAN_VERSION; }

}  // namespace paddle::lite_api
