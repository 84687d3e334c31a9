// The configs of Paddle Inference's C++ API, on Sampan. C++11.
#ifndef SAMPAN_PADDLE_ANALYSIS_CONFIG_H
#define SAMPAN_PADDLE_ANALYSIS_CONFIG_H

#include <map>
#include <string>
#include <unordered_set>
#include <vector>

#include "paddle_pass_builder.h"
#include "paddle_tensor.h"

namespace paddle {

/// Programs fill this in on a branch that is not taken.
struct XpuConfig {
  int device_id = 0, conv_autotune_level = 0, fc_autotune_level = 0, gemm_compute_precision = 1;
  size_t l3_size = 0, l3_autotune_size = 0;
  void *l3_ptr = nullptr, *stream = nullptr;
};

/// Programs declare Paddle's types ahead, so each is a class of Paddle's name and namespace, and no alias.
struct PD_INFER_DECL AnalysisConfig {
  enum class Precision { kFloat32, kInt8, kHalf, kBf16 };

  AnalysisConfig() = default;
  explicit AnalysisConfig(const std::string& folder) { SetModel(folder); }
  /// Or a folder, and the name that its two files have in common.
  AnalysisConfig(const std::string& graph_file, const std::string& weights_file) {
    SetModel(graph_file, weights_file);
  }

  void SetModel(const std::string& folder) {
    SetModel("", "");
    folder_ = folder;
  }
  void SetModel(const std::string& graph_file, const std::string& weights_file) {
    graph_ = graph_file;
    weights_ = weights_file;
    is_in_memory_ = false;
  }
  void SetProgFile(const std::string& file) { graph_ = file; }
  void SetParamsFile(const std::string& file) { weights_ = file; }
  void SetModelBuffer(const char* graph, size_t graph_size, const char* weights, size_t weights_size) {
    graph_.assign(graph, graph + graph_size);
    weights_.assign(weights, weights + weights_size);
    is_in_memory_ = true;
  }
  const std::string& model_dir() const { return folder_; }
  /// With a model in memory, these two are its bytes.
  const std::string& prog_file() const { return graph_; }
  const std::string& params_file() const { return weights_; }
  bool model_from_memory() const { return is_in_memory_; }

  /// At most as many are used as there are cores.
  void SetCpuMathLibraryNumThreads(int threads) { threads_ = threads; }
  int cpu_math_library_num_threads() const { return threads_; }
  /// Computes in bfloat16 where the CPU can.
  void EnableMkldnnBfloat16() { is_bfloat16_ = true; }
  void EnableOnednnBfloat16() { is_bfloat16_ = true; }
  bool mkldnn_bfloat16_enabled() const { return is_bfloat16_; }
  bool onednn_bfloat16_enabled() const { return is_bfloat16_; }
  std::string Summary() const;

  // These are only remembered.
  void EnableMKLDNN() { is_onednn_ = true; }
  void EnableONEDNN() { is_onednn_ = true; }
  void DisableMKLDNN() { is_onednn_ = false; }
  void DisableONEDNN() { is_onednn_ = false; }
  bool mkldnn_enabled() const { return is_onednn_; }
  bool onednn_enabled() const { return is_onednn_; }
  void SwitchIrOptim(int is_on = 1) { is_ir_optim_ = is_on != 0; }
  bool ir_optim() const { return is_ir_optim_; }
  void EnableMemoryOptim(bool is_on = true) { is_memory_optim_ = is_on; }
  bool enable_memory_optim() const { return is_memory_optim_; }
  /// A quantized model runs in int8 without being asked to.
  void EnableMkldnnInt8(const std::unordered_set<std::string>& = {}) { is_int8_ = true; }
  void EnableOnednnInt8(const std::unordered_set<std::string>& = {}) { is_int8_ = true; }
  bool mkldnn_int8_enabled() const { return is_int8_; }
  bool onednn_int8_enabled() const { return is_int8_; }

  // These have no effect.
  void SetMkldnnCacheCapacity(int) {}
  void SetOnednnCacheCapacity(int) {}
  void SetMKLDNNOp(const std::unordered_set<std::string>&) {}
  void SetONEDNNOp(const std::unordered_set<std::string>&) {}
  void SetBfloat16Op(const std::unordered_set<std::string>&) {}
  void DisableMkldnnFcPasses() {}
  void DisableOnednnFcPasses() {}
  void DisableFCPadding() {}
  void SwitchUseFeedFetchOps(int = 1) {}
  void SwitchSpecifyInputNames(bool = true) {}
  void SwitchIrDebug(int = 1, const std::vector<std::string>& = {}) {}
  void EnableNewIR(bool = true) {}
  void EnableNewExecutor(bool = true) {}
  void SetOptimizationLevel(int) {}
  void SetOptimCacheDir(const std::string&) {}
  void EnableSaveOptimModel(bool) {}
  void UseOptimizedModel(bool = true) {}
  void EnableCINN() {}
  void EnableCustomPasses(const std::vector<std::string>&, bool = false) {}
  void EnableLowPrecisionIO(bool = true) {}
  void Exp_DisableMixedPrecisionOps(const std::unordered_set<std::string>&) {}
  void Exp_EnableMixedPrecisionOps(const std::unordered_set<std::string>&) {}
  void EnableOpenVINOEngine(Precision = Precision::kFloat32) {}
  void EnableLiteEngine(Precision = Precision::kFloat32, bool = false, const std::vector<std::string>& = {},
                        const std::vector<std::string>& = {}) {}
  void EnableONNXRuntime() {}
  void DisableONNXRuntime() {}
  void EnableORTOptimization() {}
  void EnableProfile() {}
  void DisableGlogInfo() {}
  void DeletePass(const std::string&) {}
  PassStrategy* pass_builder() const { return &passes_; }
  bool specify_input_name() const { return true; }
  bool glog_info_disabled() const { return true; }
  bool new_ir_enabled() const { return true; }
  bool new_executor_enabled() const { return true; }
  bool use_feed_fetch_ops_enabled() const { return false; }
  bool profile_enabled() const { return false; }
  bool cinn_enabled() const { return false; }
  bool lite_engine_enabled() const { return false; }
  bool openvino_engine_enabled() const { return false; }
  bool use_onnxruntime() const { return false; }

  // Programs have a branch for each device. These let it compile, and throw if it is taken.
  void DisableGpu() {}
  bool use_gpu() const { return false; }
  bool use_xpu() const { return false; }
  bool use_npu() const { return false; }
  bool use_ipu() const { return false; }
  bool use_custom_device() const { return false; }
  bool cudnn_enabled() const { return false; }
  bool tensorrt_engine_enabled() const { return false; }
  bool tensorrt_dynamic_shape_enabled() const { return false; }
  bool tuned_tensorrt_dynamic_shape() const { return false; }
  bool shape_range_info_collected() const { return false; }
  int memory_pool_init_size_mb() const { return 0; }
  float fraction_of_gpu_memory_for_pool() const { return 0; }
  int gpu_device_id() const { return 0; }
  int xpu_device_id() const { return 0; }
  int npu_device_id() const { return 0; }
  void EnableCustomDevice(const std::string& type, int = 0, Precision = Precision::kFloat32) { refuse(type); }
  using Shapes = std::map<std::string, std::vector<int>>;
  void SetTRTDynamicShapeInfo(const Shapes&, const Shapes&, const Shapes&, bool = false) {
    refuse("TensorRT");
  }
  void Exp_DisableTensorRtOPs(const std::vector<std::string>&) { refuse("TensorRT"); }
  void Exp_DisableTensorRtSubgraph(const std::vector<std::string>&) { refuse("TensorRT"); }
  void MarkTrtEngineOutputs(const std::vector<std::string>& = {}) { refuse("TensorRT"); }
// By value, since a reference to a static constant needs that constant's definition.
#define SAMPAN_REFUSED(name, device) \
  template <class... Settings>       \
  void name(Settings...) {           \
    refuse(device);                  \
  }
  SAMPAN_REFUSED(EnableUseGpu, "a GPU")
  SAMPAN_REFUSED(EnableCUDNN, "a GPU")
  SAMPAN_REFUSED(EnableGpuMultiStream, "a GPU")
  SAMPAN_REFUSED(SetExecStream, "a GPU")
  SAMPAN_REFUSED(Exp_EnableUseCutlass, "a GPU")
  SAMPAN_REFUSED(EnableXpu, "an XPU")
  SAMPAN_REFUSED(SetXpuDeviceId, "an XPU")
  SAMPAN_REFUSED(SetXpuConfig, "an XPU")
  SAMPAN_REFUSED(EnableNpu, "an NPU")
  SAMPAN_REFUSED(EnableIpu, "an IPU")
  SAMPAN_REFUSED(SetIpuConfig, "an IPU")
  SAMPAN_REFUSED(LoadIpuConfig, "an IPU")
  SAMPAN_REFUSED(EnableTensorRtEngine, "TensorRT")
  SAMPAN_REFUSED(CollectShapeRangeInfo, "TensorRT")
  SAMPAN_REFUSED(EnableTunedTensorRtDynamicShape, "TensorRT")
  SAMPAN_REFUSED(EnableTensorRTMemoryOptim, "TensorRT")
  SAMPAN_REFUSED(EnableTensorRtDLA, "TensorRT")
  SAMPAN_REFUSED(EnableTensorRtInspector, "TensorRT")
  SAMPAN_REFUSED(EnableTensorRtOSS, "TensorRT")
  SAMPAN_REFUSED(EnableTensorRtExplicitQuantization, "TensorRT")
  SAMPAN_REFUSED(Exp_DisableTensorRTDynamicShapeOPs, "TensorRT")
  SAMPAN_REFUSED(EnableVarseqlen, "TensorRT")
  SAMPAN_REFUSED(SetTensorRtOptimizationLevel, "TensorRT")
#undef SAMPAN_REFUSED

 private:
  [[noreturn]] static void refuse(const std::string& device);

  std::string folder_, graph_, weights_;
  int threads_ = 1;
  bool is_in_memory_ = false, is_bfloat16_ = false, is_onednn_ = false, is_ir_optim_ = true,
       is_memory_optim_ = false, is_int8_ = false;
  mutable PassStrategy passes_;
};

/// Version 1's other config.
struct NativeConfig {
  std::string model_dir, prog_file, param_file;
  bool use_gpu = false, specify_input_name = false;
  int device = 0;
  float fraction_of_gpu_memory = -1;

  void SetCpuMathLibraryNumThreads(int threads) { threads_ = threads; }
  int cpu_math_library_num_threads() const { return threads_; }

  operator AnalysisConfig() const {
    AnalysisConfig config(model_dir);
    config.SetModel(prog_file, param_file);
    config.SetCpuMathLibraryNumThreads(threads_);
    if (use_gpu) config.EnableUseGpu();
    return config;
  }

 private:
  int threads_ = 1;
};

}  // namespace paddle

namespace paddle_infer {

using Config = paddle::AnalysisConfig;
using PrecisionType = Config::Precision;
using XpuConfig = paddle::XpuConfig;

}  // namespace paddle_infer

#endif
