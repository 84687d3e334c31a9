// The enumerations of Paddle Lite's API, with its values. C++11.
#pragma once

#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <tuple>
#include <type_traits>

#define TARGET(name) paddle::lite_api::TargetType::name
#define PRECISION(name) paddle::lite_api::PrecisionType::name
#define DATALAYOUT(name) paddle::lite_api::DataLayoutType::name

#if defined(__GNUC__) && !defined(_WIN32)
#define LITE_API __attribute__((visibility("default")))
#else
#define LITE_API
#endif

namespace paddle {
namespace lite_api {

// clang-format off
enum class TargetType : int {
  kUnk, kHost, kX86, kCUDA, kARM, kOpenCL, kAny, kFPGA, kNPU, kXPU, kBM, kMLU, kRKNPU, kAPU, kHuaweiAscendNPU,
  kImaginationNNA, kIntelFPGA, kMetal, kNNAdapter, NUM
};
enum class PrecisionType : int {
  kUnk, kFloat, kInt8, kInt32, kAny, kFP16, kBool, kInt64, kInt16, kUInt8, kFP64, NUM
};
enum class DataLayoutType : int {
  kUnk, kNCHW, kAny, kNHWC, kImageDefault, kImageFolder, kImageNW, kMetalTexture2DArray, kMetalTexture2D, NUM
};
enum PowerMode {
  LITE_POWER_HIGH, LITE_POWER_LOW, LITE_POWER_FULL, LITE_POWER_NO_BIND, LITE_POWER_RAND_HIGH, LITE_POWER_RAND_LOW
};
// clang-format on
enum CLTuneMode { CL_TUNE_NONE, CL_TUNE_RAPID, CL_TUNE_NORMAL, CL_TUNE_EXHAUSTIVE };
enum CLPrecisionType { CL_PRECISION_AUTO, CL_PRECISION_FP32, CL_PRECISION_FP16 };
enum PrecisionMode { LITE_PRECISION_LOW, LITE_PRECISION_NORMAL };
enum MLUCoreVersion { MLU_220, MLU_270 };
enum class QuantType : int { QUANT_INT8, QUANT_INT16 };

template <class T>
struct PrecisionTypeTrait {
  static constexpr PrecisionType Type() {
    return std::is_same<T, float>::value                                    ? PRECISION(kFloat)
           : std::is_same<T, double>::value                                 ? PRECISION(kFP64)
           : std::is_same<T, bool>::value                                   ? PRECISION(kBool)
           : std::is_same<T, uint8_t>::value                                ? PRECISION(kUInt8)
           : std::is_same<T, int8_t>::value || std::is_same<T, char>::value ? PRECISION(kInt8)
           : !std::is_integral<T>::value || !std::is_signed<T>::value       ? PRECISION(kUnk)
           : sizeof(T) == 2                                                 ? PRECISION(kInt16)
           : sizeof(T) == 4                                                 ? PRECISION(kInt32)
                                                                            : PRECISION(kInt64);
  }
};

/// The bytes in an element, or 0.
LITE_API size_t PrecisionTypeLength(PrecisionType precision);
LITE_API const std::string& TargetToStr(TargetType target);
LITE_API const std::string& PrecisionToStr(PrecisionType precision);
LITE_API const std::string& DataLayoutToStr(DataLayoutType layout);
LITE_API const std::string& CLTuneModeToStr(CLTuneMode mode);
LITE_API const std::string& CLPrecisionTypeToStr(CLPrecisionType precision);
/// The names as they are written in source code, such as "kARM".
LITE_API const std::string& TargetRepr(TargetType target);
LITE_API const std::string& PrecisionRepr(PrecisionType precision);
LITE_API const std::string& DataLayoutRepr(DataLayoutType layout);

struct Place {
  TargetType target = TARGET(kUnk);
  PrecisionType precision = PRECISION(kUnk);
  DataLayoutType layout = DATALAYOUT(kUnk);
  int16_t device = 0;

  Place() = default;
  Place(TargetType where, PrecisionType numbers = PRECISION(kFloat), DataLayoutType order = DATALAYOUT(kNCHW),
        int16_t index = 0)
      : target(where), precision(numbers), layout(order), device(index) {}

  bool is_valid() const {
    return target != TARGET(kUnk) && precision != PRECISION(kUnk) && layout != DATALAYOUT(kUnk);
  }
  std::string DebugString() const {
    return TargetToStr(target) + "/" + PrecisionToStr(precision) + "/" + DataLayoutToStr(layout);
  }

  friend bool operator<(const Place& a, const Place& b) {
    return std::tie(a.target, a.precision, a.layout, a.device) <
           std::tie(b.target, b.precision, b.layout, b.device);
  }
  friend bool operator!=(const Place& a, const Place& b) { return a < b || b < a; }
  friend bool operator==(const Place& a, const Place& b) { return !(a != b); }
};

}  // namespace lite_api
}  // namespace paddle
