// Paddle Inference's C++ API, on a Session.
#include <algorithm>
#include <array>

#include "compat/inference/include/paddle_inference_api.h"
#include "compat/session.h"

namespace paddle_infer {
namespace {

using namespace sampan::compat;
using sampan::DType;
using sampan::require;
using sampan::TensorInfo;
using sampan::UnsupportedError;

/// By DataType.
constexpr std::array dtypes{DType::f32, DType::i64,     DType::i32, DType::u8,  DType::i8,
                            DType::f16, DType::boolean, DType::f64, DType::bf16};

DataType data_type(const TensorInfo& info) {
  const auto found = std::find(dtypes.begin(), dtypes.end(), info.dtype);
  require<UnsupportedError>(found != dtypes.end(), "\"{}\" holds {}, which this API has no name for",
                            info.name, info.dtype);
  return static_cast<DataType>(found - dtypes.begin());
}

std::vector<int64_t> sizes(const TensorInfo& info) { return {info.shape.begin(), info.shape.end()}; }

sampan::Shape shape_of(const std::vector<int>& sizes) {
  return sampan::Shape(std::vector<int64_t>(sizes.begin(), sizes.end()));
}

template <class Fact>
std::map<std::string, Fact> by_name(const std::vector<TensorInfo>& ports, Fact (*fact)(const TensorInfo&)) {
  std::map<std::string, Fact> result;
  for (const TensorInfo& info : ports) result[info.name] = fact(info);
  return result;
}

void require_cpu(PlaceType place) {
  require<UnsupportedError>(place == PlaceType::kCPU, "a tensor can be only in the CPU's memory");
}

sampan::Model model_of(const Config& config) {
  const std::string &graph = config.prog_file(), &weights = config.params_file();
  const Origin origin = config.model_from_memory() ? Origin{"", "", graph, weights}
                        : graph.empty()            ? Origin{config.model_dir()}
                                                   : Origin{graph, weights};
  return origin.load({.threads = usable_threads(config.cpu_math_library_num_threads()),
                      .precision = config.mkldnn_bfloat16_enabled() ? "bf16" : "fp32"});
}

void set_input(Slot& slot, const paddle::PaddleTensor& given) {
  const DType dtype = dtypes.at(given.dtype);
  const sampan::Shape shape = shape_of(given.shape);
  require(shape.count() * static_cast<int64_t>(size_of(dtype)) <= static_cast<int64_t>(given.data.length()),
          "\"{}\" is {}{}, but was given only {} bytes", slot.info.name, dtype, shape, given.data.length());
  slot.info.shape = shape;
  slot.copy_from(dtype, given.data.data());
  slot.lod = lod_as<int64_t>(given.lod);
}

void get_output(const Slot& slot, paddle::PaddleTensor& wanted) {
  wanted.name = slot.info.name;
  wanted.shape.assign(slot.info.shape.begin(), slot.info.shape.end());
  wanted.dtype = data_type(slot.info);
  wanted.lod = lod_as<size_t>(slot.lod);
  wanted.data.Resize(slot.tensor().bytes());
  slot.copy_to(slot.info.dtype, wanted.data.data());
}

}  // namespace

const std::string& Tensor::name() const { return slot_->info.name; }

void Tensor::Reshape(const std::vector<int>& shape) { slot_->info.shape = shape_of(shape); }

std::vector<int> Tensor::shape() const { return {slot_->info.shape.begin(), slot_->info.shape.end()}; }

DataType Tensor::type() const { return data_type(slot_->info); }

void Tensor::SetLoD(const std::vector<std::vector<size_t>>& lod) { slot_->lod = lod_as<int64_t>(lod); }

std::vector<std::vector<size_t>> Tensor::lod() const { return lod_as<size_t>(slot_->lod); }

void Tensor::copy_from(DataType type, const void* data) { slot_->copy_from(dtypes[type], data); }

void Tensor::copy_to(DataType type, void* data) const { slot_->copy_to(dtypes[type], data); }

void* Tensor::writable(DataType type, PlaceType place) {
  require_cpu(place);
  return slot_->writable(dtypes[type]);
}

void* Tensor::readable(DataType type, PlaceType* place, int* count) const {
  void* const elements = slot_->readable(dtypes[type]);
  if (place != nullptr) *place = PlaceType::kCPU;
  if (count != nullptr) *count = elements != nullptr ? static_cast<int>(slot_->info.shape.count()) : 0;
  return elements;
}

void Tensor::share(DataType type, void* data, const std::vector<int>& shape, PlaceType place) {
  require_cpu(place);
  Reshape(shape);
  slot_->info.dtype = dtypes[type];
  slot_->share(data, sampan::Tensor::borrow(dtypes[type], slot_->info.shape, data).bytes());
}

Predictor::Predictor(const Config& config) : session_(std::make_shared<Session>(model_of(config))) {}

std::vector<std::string> Predictor::GetInputNames() const { return names_of(session_->inputs); }

std::vector<std::string> Predictor::GetOutputNames() const { return names_of(session_->outputs); }

std::unique_ptr<Tensor> Predictor::GetInputHandle(const std::string& name) {
  return std::make_unique<Tensor>(get(session_->inputs, name, "input"));
}

std::unique_ptr<Tensor> Predictor::GetOutputHandle(const std::string& name) {
  return std::make_unique<Tensor>(get(session_->outputs, name, "output"));
}

std::map<std::string, std::vector<int64_t>> Predictor::GetInputTensorShape() const {
  return by_name(session_->model.inputs(), sizes);
}

std::map<std::string, std::vector<int64_t>> Predictor::GetOutputTensorShape() const {
  return by_name(session_->declared_outputs(), sizes);
}

std::map<std::string, DataType> Predictor::GetInputTypes() const {
  return by_name(session_->model.inputs(), data_type);
}

std::map<std::string, DataType> Predictor::GetOutputTypes() const {
  return by_name(session_->declared_outputs(), data_type);
}

bool Predictor::Run() {
  session_->run();
  return true;
}

std::unique_ptr<Predictor> Predictor::Clone(void* /*stream*/) const {
  return std::unique_ptr<Predictor>(new Predictor(std::make_shared<Session>(session_->model)));
}

uint64_t Predictor::TryShrinkMemory() {
  session_->model.release_scratch();
  return 0;
}

int GetNumBytesOfDataType(DataType type) { return static_cast<int>(size_of(dtypes.at(type))); }

std::string GetVersion() { return "sampan " SAMPAN_VERSION; }

services::PredictorPool::PredictorPool(const Config& config, size_t size) {
  require(size >= 1, "a pool needs at least one predictor");
  predictors_.push_back(std::make_unique<Predictor>(config));
  while (predictors_.size() < size) predictors_.push_back(predictors_[0]->Clone());
}

Predictor* services::PredictorPool::Retrieve(size_t index) {
  require(index < predictors_.size(), "there is no predictor {} in a pool of {}", index, predictors_.size());
  return predictors_[index].get();
}

}  // namespace paddle_infer

namespace paddle {

void AnalysisConfig::refuse(const std::string& device) {
  sampan::fail<sampan::UnsupportedError>(
      "Sampan's paddle_inference_api.h runs models on the CPU, and not on {}", device);
}

std::string AnalysisConfig::Summary() const {
  return sampan::text("runtime: {}\nmodel: {}\nthreads: {}\n", get_version(),
                      is_in_memory_    ? "in memory"
                      : graph_.empty() ? folder_
                                       : graph_,
                      threads_);
}

bool PaddlePredictor::Run(const std::vector<PaddleTensor>& inputs, std::vector<PaddleTensor>* outputs,
                          int /*batch_size*/) {
  using namespace paddle_infer;
  const Slots& slots = session_->inputs;
  require(inputs.size() == slots.size(), "the model takes {} inputs, not {}", slots.size(), inputs.size());
  require(outputs != nullptr, "the place for the outputs is null");
  const bool are_named = std::ranges::all_of(slots, [&](const auto& slot) {
    return std::ranges::count(inputs, slot->info.name, &PaddleTensor::name) == 1;
  });
  for (size_t i = 0; i < inputs.size(); ++i) {
    set_input(are_named ? *find(slots, inputs[i].name) : *slots[i], inputs[i]);
  }
  session_->run();
  outputs->resize(session_->outputs.size());
  for (size_t i = 0; i < outputs->size(); ++i) get_output(*session_->outputs[i], (*outputs)[i]);
  return true;
}

}  // namespace paddle
