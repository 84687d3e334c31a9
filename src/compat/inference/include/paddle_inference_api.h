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
#include <tuple>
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

 protected:
  std::shared_ptr<sampan::compat::Session> session_;

 private:
  explicit Predictor(std::shared_ptr<sampan::compat::Session> session) : session_(std::move(session)) {}
};

inline std::shared_ptr<Predictor> CreatePredictor(const Config& config) {
  return std::make_shared<Predictor>(config);
}

PD_INFER_DECL int GetNumBytesOfDataType(DataType type);
PD_INFER_DECL std::string GetVersion();
inline std::tuple<int, int, int> GetTrtCompileVersion() { return std::make_tuple(0, 0, 0); }
inline std::tuple<int, int, int> GetTrtRuntimeVersion() { return GetTrtCompileVersion(); }
/// Sampan has none of Paddle's flags, so this has no effect.
inline std::string UpdateDllFlag(const char* /*name*/, const char* /*value*/) { return {}; }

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

}  // namespace paddle_infer

// The names of version 1.
namespace paddle {

class PD_INFER_DECL PaddlePredictor : public paddle_infer::Predictor {
 public:
  explicit PaddlePredictor(paddle_infer::Predictor&& predictor)
      : paddle_infer::Predictor(std::move(predictor)) {}

  std::unique_ptr<ZeroCopyTensor> GetInputTensor(const std::string& name) {
    return std::unique_ptr<ZeroCopyTensor>(new ZeroCopyTensor(*GetInputHandle(name)));
  }
  std::unique_ptr<ZeroCopyTensor> GetOutputTensor(const std::string& name) {
    return std::unique_ptr<ZeroCopyTensor>(new ZeroCopyTensor(*GetOutputHandle(name)));
  }
  bool ZeroCopyRun(bool /*switch_stream*/ = false) { return Predictor::Run(); }
  /// The inputs go by their names if the model has all of those, and otherwise by their places.
  bool Run(const std::vector<PaddleTensor>& inputs, std::vector<PaddleTensor>* outputs, int batch_size = -1);
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): it differs in what it returns.
  std::unique_ptr<PaddlePredictor> Clone(void* stream = nullptr) const {
    return std::unique_ptr<PaddlePredictor>(new PaddlePredictor(std::move(*Predictor::Clone(stream))));
  }
};

enum class PaddleEngineKind { kNative, kAutoMixedTensorRT, kAnalysis };

template <class AnyConfig, PaddleEngineKind = PaddleEngineKind::kAnalysis>
std::unique_ptr<PaddlePredictor> CreatePaddlePredictor(const AnyConfig& config) {
  return std::unique_ptr<PaddlePredictor>(new PaddlePredictor(paddle_infer::Predictor(config)));
}

inline int PaddleDtypeSize(PaddleDType type) { return paddle_infer::GetNumBytesOfDataType(type); }
inline std::string get_version() { return paddle_infer::GetVersion(); }
using paddle_infer::UpdateDllFlag;  // NOLINT(misc-unused-using-decls)

}  // namespace paddle

#endif
