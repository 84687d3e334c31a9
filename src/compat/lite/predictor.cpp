#include <algorithm>

#include "compat/lite/state.h"

namespace paddle::lite_api {
namespace {

using namespace sampan::compat;
using sampan::Options;

Options options_of(const ConfigBase& config) {
  Options options{.threads = std::max({1, config.threads(), config.x86_math_num_threads()})};
  const PowerMode mode = config.power_mode();
  if (mode == LITE_POWER_HIGH || mode == LITE_POWER_RAND_HIGH) options.cores = "big";
  if (mode == LITE_POWER_LOW || mode == LITE_POWER_RAND_LOW) options.cores = "little";
  return options;
}

Options in_float16(Options options) {
  options.precision = "fp16";
  return options;
}

std::vector<Options> choices_of(const CxxConfig& config) {
  const Options cpu = options_of(config);
  std::vector<Options> choices;
  std::string others;
  for (const Place& place : config.valid_places()) {
    const TargetType target = place.target;
    if (target == TARGET(kHost) || target == TARGET(kX86) || target == TARGET(kARM) ||
        target == TARGET(kAny)) {
      if (place.precision == PRECISION(kFP16)) choices.push_back(in_float16(cpu));
      choices.push_back(cpu);
      return choices;
    }
    // Programs list OpenCL once for each layout.
    if (target == TARGET(kOpenCL) && choices.empty()) choices.emplace_back(cpu).device = "opencl";
    others += " " + TargetToStr(target);
  }
  sampan::require<sampan::UnsupportedError>(others.empty() || !choices.empty(),
                                            "none of the valid places is available:{}; add kARM or kX86",
                                            others);
  return choices.empty() ? std::vector{cpu} : choices;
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
  return predictor_of(load(origin_of(config), choices_of(config)), config);
}

template <>
std::shared_ptr<PaddlePredictor> CreatePaddlePredictor(const MobileConfig& config) {
  const std::string& file = config.lite_model_file();
  const Origin origin{file.empty() ? config.model_dir() : file, "", config.model_buffer(),
                      config.param_buffer()};
  std::vector<Options> choices{options_of(config)};
  if (config.precision_mode() == LITE_PRECISION_LOW) choices.insert(choices.begin(), in_float16(choices[0]));
  return predictor_of(load(origin, choices), std::nullopt);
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
