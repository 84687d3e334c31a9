// Paddle Inference's C++ API, on Sampan. C++11. Errors are thrown as std::runtime_error. Settings that only
// tune Paddle's passes, logs or oneDNN are taken and have no effect; asking for another device throws.
//
// These headers are installed twice, for the two paths that programs include them by. So they have guards in
// place of `#pragma once`.
#ifndef SAMPAN_PADDLE_INFERENCE_API_H
#define SAMPAN_PADDLE_INFERENCE_API_H

// Programs count on Paddle's header to include these.
#include <cassert>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <sstream>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "paddle_analysis_config.h"
#include "paddle_tensor.h"

namespace sampan {
namespace compat {
struct Session;
}
}  // namespace sampan

namespace paddle_infer {

/// For one thread at a time.
class PD_INFER_DECL Predictor {
 public:
  explicit Predictor(const Config& config);

  std::vector<std::string> GetInputNames() const;
  std::vector<std::string> GetOutputNames() const;
  std::unique_ptr<Tensor> GetInputHandle(const std::string& name);
  std::unique_ptr<Tensor> GetOutputHandle(const std::string& name);
  /// As the model declares them, with -1 for a size that each run chooses.
  std::map<std::string, std::vector<int64_t>> GetInputTensorShape() const;
  std::map<std::string, std::vector<int64_t>> GetOutputTensorShape() const;
  std::map<std::string, DataType> GetInputTypes() const;
  std::map<std::string, DataType> GetOutputTypes() const;

  /// Returns true, or throws.
  bool Run();

  /// Shares the weights and the threads, and has inputs and outputs of its own.
  std::unique_ptr<Predictor> Clone(void* stream = nullptr) const;
  void ClearIntermediateTensor() {}
  /// Frees the scratch memory that is kept between runs. Returns 0: the bytes are not counted.
  uint64_t TryShrinkMemory();

  // The names of version 1.
  std::unique_ptr<Tensor> GetInputTensor(const std::string& name) { return GetInputHandle(name); }
  std::unique_ptr<Tensor> GetOutputTensor(const std::string& name) { return GetOutputHandle(name); }
  bool ZeroCopyRun() { return Run(); }
  /// The inputs go by their names if the model has all of those, and otherwise by their places.
  bool Run(const std::vector<paddle::PaddleTensor>& inputs, std::vector<paddle::PaddleTensor>* outputs,
           int batch_size = -1);

 private:
  explicit Predictor(std::shared_ptr<sampan::compat::Session> session) : session_(std::move(session)) {}

  std::shared_ptr<sampan::compat::Session> session_;
};

inline std::shared_ptr<Predictor> CreatePredictor(const Config& config) {
  return std::make_shared<Predictor>(config);
}

PD_INFER_DECL int GetNumBytesOfDataType(DataType type);
PD_INFER_DECL std::string GetVersion();

namespace services {

/// A predictor and its clones, one for each thread.
class PD_INFER_DECL PredictorPool {
 public:
  explicit PredictorPool(const Config& config, size_t size = 1);

  Predictor* Retrieve(size_t index);
  Predictor* Retrive(size_t index) { return Retrieve(index); }

 private:
  std::vector<std::unique_ptr<Predictor>> predictors_;
};

}  // namespace services

// Version 1's. They stand in Config's namespace, since programs call the function without naming one.
enum class PaddleEngineKind { kNative, kAutoMixedTensorRT, kAnalysis };

template <class AnyConfig, PaddleEngineKind = PaddleEngineKind::kAnalysis>
std::unique_ptr<Predictor> CreatePaddlePredictor(const AnyConfig& config) {
  return std::unique_ptr<Predictor>(new Predictor(config));
}

}  // namespace paddle_infer

// The names of version 1.
namespace paddle {

using PaddlePredictor = paddle_infer::Predictor;
using ZeroCopyTensor = paddle_infer::Tensor;
using PaddlePlace = paddle_infer::PlaceType;
using PaddleEngineKind = paddle_infer::PaddleEngineKind;
using paddle_infer::CreatePaddlePredictor;  // NOLINT(misc-unused-using-decls)

inline int PaddleDtypeSize(PaddleDType type) { return paddle_infer::GetNumBytesOfDataType(type); }
inline std::string get_version() { return paddle_infer::GetVersion(); }

}  // namespace paddle

#endif
