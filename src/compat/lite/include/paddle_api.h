// Paddle Lite's C++ API, on Sampan. C++11. Where Paddle Lite would end the process, this throws a
// std::runtime_error. Settings that only tune one of its back ends or passes are taken and have no effect.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "paddle_place.h"

namespace sampan {
namespace compat {
class Slot;
}
}  // namespace sampan

namespace paddle {
namespace lite_api {

using shape_t = std::vector<int64_t>;
using lod_t = std::vector<std::vector<uint64_t>>;

enum class LiteModelType { kProtobuf, kNaiveBuffer, UNK };
enum class L3CacheSetMethod { kDeviceL3Cache, kDeviceL2Cache, kAbsolute };

/// Programs ask this to choose a .nb file that was made for OpenCL, and those do not load.
inline bool IsOpenCLBackendValid(bool /*check_fp16_valid*/ = false) { return false; }
inline int GetOpenCLDeviceType() { return -1; }

/// One of a predictor's inputs or outputs. It may outlive the predictor.
struct LITE_API Tensor {
  explicit Tensor(std::shared_ptr<sampan::compat::Slot> slot) : slot_(std::move(slot)) {}

  void Resize(const shape_t& shape);
  shape_t shape() const;
  TargetType target() const { return TARGET(kHost); }
  PrecisionType precision() const;
  void SetPrecision(PrecisionType precision);
  lod_t lod() const;
  void SetLoD(const lod_t& lod);
  bool IsInitialized() const;

  /// The pointers stay good from run to run, unless the tensor grows.
  template <class T>
  const T* data() const {
    return static_cast<const T*>(readable(std::is_void<T>::value ? precision() : type_of<T>()));
  }
  template <class T>
  T* mutable_data(TargetType /*target*/ = TARGET(kHost)) const {
    return static_cast<T*>(writable(type_of<T>()));
  }
  template <class T, TargetType = TARGET(kHost)>
  void CopyFromCpu(const T* data) {
    copy_from(type_of<T>(), data);
  }
  template <class T>
  void CopyToCpu(T* data) const {
    copy_to(type_of<T>(), data);
  }
  /// Runs read, or write, the caller's memory, which must last that long.
  void ShareExternalMemory(void* data, size_t memory_size, TargetType target);

 private:
  template <class T>
  static constexpr PrecisionType type_of() {
    return PrecisionTypeTrait<typename std::remove_cv<T>::type>::Type();
  }
  void* readable(PrecisionType precision) const;
  void* writable(PrecisionType precision) const;
  void copy_from(PrecisionType precision, const void* data);
  void copy_to(PrecisionType precision, void* data) const;

  std::shared_ptr<sampan::compat::Slot> slot_;
};

/// For one thread at a time.
class LITE_API PaddlePredictor {
 public:
  struct State;
  explicit PaddlePredictor(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::vector<std::string> GetInputNames() const;
  std::vector<std::string> GetOutputNames() const;
  std::unique_ptr<Tensor> GetInput(int index);
  std::unique_ptr<Tensor> GetInputByName(const std::string& name);
  std::unique_ptr<const Tensor> GetOutput(int index) const;
  std::unique_ptr<const Tensor> GetOutputByName(const std::string& name) const;
  /// Null unless `name` is an input or an output: other tensors never exist whole.
  std::unique_ptr<const Tensor> GetTensor(const std::string& name) const;
  std::unique_ptr<Tensor> GetMutableTensor(const std::string& name);
  std::vector<std::string> GetParamNames() const { return {}; }

  void Run();

  /// Shares the weights and the threads, and has inputs and outputs of its own.
  std::shared_ptr<PaddlePredictor> Clone() const;
  std::shared_ptr<PaddlePredictor> Clone(const std::vector<std::string>& /*var_names*/) const {
    return Clone();
  }
  /// Frees the scratch memory that is kept between runs.
  bool TryShrinkMemory();
  std::string GetVersion() const;

  /// Writes PATH.nb, or PATH/model and PATH/params, which Sampan reads and Paddle Lite does not. Only in the
  /// full library, and for a predictor of a CxxConfig.
  void SaveOptimizedModel(const std::string& path, LiteModelType type = LiteModelType::kProtobuf,
                          bool record_info = false);

 private:
  std::shared_ptr<State> state_;
};

// A setting that is only kept for its getter.
#define SAMPAN_REMEMBERED(Type, name, ...)                    \
 public:                                                      \
  void set_##name(Type value) { name##_ = std::move(value); } \
  const Type& name() const { return name##_; }                \
                                                              \
 private:                                                     \
  Type name##_ = {__VA_ARGS__}

class ConfigBase {
  SAMPAN_REMEMBERED(std::string, subgraph_model_cache_dir, "");
  SAMPAN_REMEMBERED(std::vector<std::string>, nnadapter_device_names, );
  SAMPAN_REMEMBERED(std::string, nnadapter_context_properties, "");
  SAMPAN_REMEMBERED(std::string, nnadapter_model_cache_dir, "");
  SAMPAN_REMEMBERED(std::string, metal_lib_path, "");
  SAMPAN_REMEMBERED(bool, metal_use_mps, false);
  SAMPAN_REMEMBERED(bool, metal_use_aggressive, false);
  SAMPAN_REMEMBERED(bool, metal_use_memory_reuse, false);

 public:
  explicit ConfigBase(PowerMode mode = LITE_POWER_NO_BIND, int threads = 1)
      : mode_(mode), threads_(threads) {}

  void set_model_dir(const std::string& folder) { model_dir_ = folder; }
  const std::string& model_dir() const { return model_dir_; }
  void set_threads(int threads) { threads_ = threads; }
  int threads() const { return threads_; }
  /// The larger of the two counts of threads is used, up to the number of cores.
  void set_x86_math_num_threads(int threads) { x86_threads_ = threads; }
  void set_x86_math_library_num_threads(int threads) { x86_threads_ = threads; }
  void set_cpu_math_library_num_threads(int threads) { x86_threads_ = threads; }
  int x86_math_num_threads() const { return x86_threads_; }
  int x86_math_library_num_threads() const { return x86_threads_; }
  int cpu_math_library_num_threads() const { return x86_threads_; }
  void set_power_mode(PowerMode mode) { mode_ = mode; }
  PowerMode power_mode() const { return mode_; }

  /// The folder in which compiled kernels are kept, under names of Sampan's own.
  void set_opencl_binary_path_name(const std::string& path, const std::string& /*name*/) {
    opencl_folder_ = path;
  }
  const std::string& opencl_binary_path() const { return opencl_folder_; }
  /// Only CL_PRECISION_FP16 computes in float16. Here and for tuning, earlier versions take a plain number.
  void set_opencl_precision(size_t precision = CL_PRECISION_AUTO) {
    opencl_precision_ =
        precision <= CL_PRECISION_FP16 ? static_cast<CLPrecisionType>(precision) : CL_PRECISION_AUTO;
  }
  CLPrecisionType opencl_precision() const { return opencl_precision_; }

  // These have no effect.
  void set_opencl_tune(size_t /*mode*/ = CL_TUNE_NONE, const std::string& /*path*/ = "",
                       const std::string& /*name*/ = "", size_t /*repeats*/ = 4) {}
  void set_device_id(int) {}
  int get_device_id() const { return 0; }
  void set_subgraph_model_cache_buffers(const std::string&, const std::vector<char>&,
                                        const std::vector<char>&) {}
  bool check_nnadapter_device_name(const std::string&) { return false; }
  void set_nnadapter_context_callback(int (*)(int, void*)) {}
  void set_nnadapter_model_cache_buffers(const std::string&, const std::vector<char>&) {}
  void set_nnadapter_dynamic_shape_info(const std::map<std::string, std::vector<shape_t>>&) {}
  void set_metal_device(void*) {}
  void add_discarded_pass(const std::string&) {}

 private:
  std::string model_dir_, opencl_folder_;
  PowerMode mode_;
  CLPrecisionType opencl_precision_ = CL_PRECISION_AUTO;
  int threads_, x86_threads_ = 1;
};

class CxxModelBuffer {
 public:
  CxxModelBuffer() = default;
  CxxModelBuffer(std::string&& program, std::string&& params)
      : program_(std::move(program)), params_(std::move(params)) {}
  CxxModelBuffer(const char* program, size_t program_size, const char* params, size_t params_size)
      : program_(program, program + program_size), params_(params, params + params_size) {}

  const std::string& get_program() const { return program_; }
  const std::string& get_params() const { return params_; }
  bool is_empty() const { return program_.empty(); }

 private:
  std::string program_, params_;
};

class CxxConfig : public ConfigBase {
  SAMPAN_REMEMBERED(bool, quant_model, false);
  SAMPAN_REMEMBERED(QuantType, quant_type, QuantType::QUANT_INT16);
  SAMPAN_REMEMBERED(bool, sparse_model, false);
  SAMPAN_REMEMBERED(float, sparse_threshold, 0.6f);
  SAMPAN_REMEMBERED(std::string, nnadapter_subgraph_partition_config_path, "");
  SAMPAN_REMEMBERED(std::string, nnadapter_subgraph_partition_config_buffer, "");
  SAMPAN_REMEMBERED(std::string, nnadapter_mixed_precision_quantization_config_path, "");
  SAMPAN_REMEMBERED(std::string, nnadapter_mixed_precision_quantization_config_buffer, "");
#undef SAMPAN_REMEMBERED

 public:
  void set_model_file(const std::string& path) { model_file_ = path; }
  std::string model_file() const { return model_file_; }
  void set_param_file(const std::string& path) { param_file_ = path; }
  std::string param_file() const { return param_file_; }
  void set_model_buffer(std::shared_ptr<CxxModelBuffer> buffer) {
    buffer_ = buffer ? std::move(buffer) : std::make_shared<CxxModelBuffer>();
  }
  void set_model_buffer(const char* model, size_t model_size, const char* params, size_t params_size) {
    buffer_ = std::make_shared<CxxModelBuffer>(model, model_size, params, params_size);
  }
  const CxxModelBuffer& get_model_buffer() const { return *buffer_; }
  bool is_model_from_memory() const { return !buffer_->is_empty(); }
  bool model_from_memory() const { return is_model_from_memory(); }

  /// In order of preference. Of the targets, the CPU's and OpenCL are available.
  void set_valid_places(const std::vector<Place>& places) { places_ = places; }
  const std::vector<Place>& valid_places() const { return places_; }

  // These have no effect.
  void set_passes_internal(const std::vector<std::string>& = {}) {}
  void set_preferred_place(const Place&) {}
  void set_multi_stream(bool) {}
  void set_mlu_core_version(MLUCoreVersion) {}
  void set_mlu_core_number(int) {}
  void set_xpu_cluster_num(int) {}
  void set_xpu_sdnn_num(int) {}
  void set_xpu_local_quant(bool = false) {}
  void set_xpu_compute_precision(const std::string& = "") {}
  void set_xpu_workspace_l3_size_per_thread(int = 0) {}
  void set_xpu_l3_cache_method(size_t, bool = false) {}
  void set_xpu_dev_per_thread(int = 0) {}
  void set_xpu_multi_encoder_method(const std::string& = "", bool = false) {}
  void set_xpu_multi_encoder_precision(const std::string& = "") {}
  void set_xpu_l3_cache_autotune(bool = true) {}
  void set_xpu_conv_autotune(bool = true, const std::string& = "") {}
  void set_xpu_gm_workspace_method(size_t) {}
  void enable_xpu_multi_stream() {}
  template <class T>
  void set_preferred_inputs_for_warmup(int, int, const shape_t&, const lod_t& = {}, T = 0,
                                       const void* = nullptr) {}

 private:
  std::string model_file_, param_file_;
  std::shared_ptr<CxxModelBuffer> buffer_ = std::make_shared<CxxModelBuffer>();
  std::vector<Place> places_;
};

class MobileConfig : public ConfigBase {
 public:
  /// A .nb file, or any other model that Sampan loads.
  void set_model_from_file(const std::string& path) {
    file_ = path;
    buffer_ = {};
  }
  const std::string& lite_model_file() const { return file_; }
  void set_model_from_buffer(std::string bytes) { buffer_ = {std::move(bytes), {}}; }
  void set_model_from_buffer(const char* bytes, size_t size) { buffer_ = {bytes, size, nullptr, 0}; }
  void set_model_buffer(const char* model, size_t model_size, const char* params, size_t params_size) {
    buffer_ = {model, model_size, params, params_size};
  }
  const std::string& model_buffer() const { return buffer_.get_program(); }
  const std::string& param_buffer() const { return buffer_.get_params(); }
  bool is_model_from_memory() const { return !buffer_.is_empty(); }
  bool model_from_memory() const { return is_model_from_memory(); }

  /// LITE_PRECISION_LOW computes in float16 where the CPU can.
  void set_precision_mode(PrecisionMode mode) { precision_ = mode; }
  PrecisionMode precision_mode() const { return precision_; }
  /// A .nb file that was made for float16 runs on any CPU.
  bool check_fp16_valid() const { return true; }
  void SetArmL3CacheSize(L3CacheSetMethod = L3CacheSetMethod::kDeviceL3Cache, int = -1) {}

 private:
  std::string file_;
  CxxModelBuffer buffer_;
  PrecisionMode precision_ = LITE_PRECISION_NORMAL;
};

template <class Config>
std::shared_ptr<PaddlePredictor> CreatePaddlePredictor(const Config& config);
template <>
LITE_API std::shared_ptr<PaddlePredictor> CreatePaddlePredictor(const CxxConfig& config);
template <>
LITE_API std::shared_ptr<PaddlePredictor> CreatePaddlePredictor(const MobileConfig& config);

}  // namespace lite_api
}  // namespace paddle
